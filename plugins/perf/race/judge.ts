import type { Claims } from 'ce-kit/plugin';
import type { Run } from 'ce-kit/toolchain';
import { duration, percentOf, rounded } from '../../../src/util/figures.ts';
import { counted } from '../../../src/util/wording.ts';
import { answerOf, describeDifference, describeFailedRun, hasFailed } from './answers.ts';
import type { Entrant } from './field.ts';
import type { Lane, Race } from './race.ts';
import type { RaceResult, Standing } from './result.ts';
import { median, spreadOf } from './statistics.ts';

const NOISY_SPREAD = 0.05;
const LARGE_OUTPUT_BYTES = 10e6;

export function describeRatio({ ratio, interval }: Standing): string {
  if (ratio === undefined) return '';
  return `${rounded(ratio, 3)}${interval ? ` (${interval.map((end) => rounded(end, 3)).join(' to ')})` : ''}`;
}

function figuresOf({ runs, timed }: Lane): Partial<Standing> & Pick<Standing, 'runs' | 'checkedRuns'> {
  const samples = [...timed.values()];
  const counts = { runs: samples.length, checkedRuns: runs.length };
  if (samples.length === 0) return counts;
  const times = samples.map(({ wallMs }) => wallMs);
  const cpu = samples.flatMap(({ cpuMs }) => cpuMs ?? []);
  const memory = samples.flatMap(({ peakMemoryMb }) => peakMemoryMb ?? []);
  return {
    medianMs: rounded(median(times)),
    spreadMs: rounded(spreadOf(times), 2),
    minMs: rounded(Math.min(...times)),
    ...(cpu.length > 0 && { cpuMs: rounded(median(cpu)), peakMemoryMb: rounded(Math.max(...memory), 3) }),
    ...counts,
  };
}

/** Why nothing can be compared with this baseline. */
export function baselineFault(race: Race, { first, odd }: Entrant): string | undefined {
  if (race.check !== 'none' || !first || !odd) return undefined;
  if (hasFailed(odd)) return `the baseline ${describeFailedRun(odd)}`;
  return `the baseline's own output varies from run to run: it ${describeDifference(first, odd)}`;
}

/** The run that got a variant rejected. */
export function wrongRunOf(race: Race, { first, odd }: Entrant, expected: Run): Run | undefined {
  const isWrong = (run: Run) => hasFailed(run) || (race.check === 'output' && answerOf(run) !== answerOf(expected));
  return [first, odd].find((run) => run && isWrong(run));
}

function verdictOf(race: Race, field: Entrant[], index: number): Partial<Standing> & Pick<Standing, 'verdict'> {
  const [baseline, entrant] = [field[0] as Entrant, field[index] as Entrant];
  const fault = baselineFault(race, baseline);
  if (fault) return { verdict: 'inconclusive', reason: fault };
  if (index === 0) return { verdict: 'same', ratio: 1 };
  const wrong = baseline.first && race.wrongRun(index) >= 0 && wrongRunOf(race, entrant, baseline.first);
  if (wrong && baseline.first)
    return {
      verdict: 'rejected',
      reason: `on run ${race.wrongRun(index) + 1} it ${describeDifference(baseline.first, wrong)}`,
    };
  if (race.isTooShort(index))
    return { verdict: 'inconclusive', reason: `the workload is too short to time (under ${race.rules.shortestMs} ms)` };

  const { verdict = 'inconclusive', ratio, interval } = race.comparison(index) ?? {};
  const figures = { verdict, ratio: ratio && rounded(ratio), interval: interval?.map((end) => rounded(end)) };
  if (verdict !== 'inconclusive') return figures;
  const reason = interval
    ? 'the noise hides any difference; a larger budgetS narrows the interval'
    : `a verdict needs ${race.fewestRounds} rounds and time allowed ${race.rounds}; raise budgetS or shorten the workload`;
  return { ...figures, reason };
}

/** One standing for each of `entrants`. Those that built are the race's lanes, in order. */
export function standingsOf(race: Race, entrants: Entrant[]): Standing[] {
  const field = entrants.filter(({ failure }) => !failure);
  return entrants.map((entrant, position) => {
    const { name, description, failure } = entrant;
    const identity = { name, build: description, baseline: position === 0 || undefined };
    if (failure)
      return { ...identity, verdict: 'rejected', reason: `it does not build: ${failure}`, runs: 0, checkedRuns: 0 };
    const index = field.indexOf(entrant);
    return { ...identity, ...verdictOf(race, field, index), ...figuresOf(race.lane(index)) };
  });
}

function describeStanding(standing: Standing, baseline: string, { tolerance }: RaceResult): string {
  const { name, verdict, reason, ratio = 1 } = standing;
  const figures = `time ratio ${describeRatio(standing)}`;
  if (verdict === 'faster') return `${name} is faster than ${baseline}, by ${rounded(1 / ratio, 3)} times: ${figures}`;
  if (verdict === 'slower') return `${name} is slower than ${baseline}: ${figures}`;
  if (verdict === 'same') return `${name} is the same as ${baseline} to within ${rounded(tolerance * 100)}%`;
  if (verdict === 'rejected') return `${name} is rejected: ${reason}`;
  return `${name} cannot be told from ${baseline}: ${reason}`;
}

export function summaryOf(result: RaceResult): string {
  const [baseline, ...others] = result.variants as [Standing, ...Standing[]];
  if (result.checkedBy === 'none') return `Nothing can be compared, because ${baseline.reason}.`;
  const took = baseline.medianMs === undefined ? 'was not timed' : `takes ${duration(baseline.medianMs)}`;
  if (others.length === 0) return `${baseline.name} ${took}${result.tooShort ? ', which is too short to time' : ''}.`;
  return `${others.map((standing) => describeStanding(standing, baseline.name, result)).join('; ')}.`;
}

function doubtsAbout(race: Race, entrants: Entrant[], standing: Standing, position: number): string[] {
  const { name, verdict, checkedRuns, medianMs = 0 } = standing;
  if (position === 0 || (verdict !== 'faster' && verdict !== 'same')) return [];
  const missed = percentOf(0.9 ** checkedRuns, 1);
  const doubts: string[] = [];
  if (missed > 1)
    doubts.push(
      `${name} was checked on ${counted(checkedRuns, 'run')} only: a fault on one run in ten escapes that ${missed}% of the time.`,
    );
  if (medianMs < race.rules.shortestMs)
    doubts.push(`${name} ends so soon that its time is mostly start-up. Was the work optimised away?`);
  if (verdict === 'faster' && entrants[position]?.digest === entrants[0]?.digest)
    doubts.push(`${name} is the baseline's executable, so only how it is run, or chance, makes it faster.`);
  return doubts;
}

export function claimsOf(race: Race, entrants: Entrant[], result: RaceResult): Partial<Claims> {
  const [baseline] = entrants as [Entrant];
  const { variants, checkedBy, baselineVaries, tooShort, machine } = result;
  const { medianMs = 0, spreadMs = 0 } = variants[0] ?? {};
  const twins = entrants.slice(1).filter(({ digest }) => digest === baseline.digest);
  const when = (holds: unknown, text: string) => (holds ? [text] : []);
  const isCompared = checkedBy === 'output' && variants.length > 1;
  return {
    observed: [
      ...twins.map(({ name }) => `${name} builds to the same bytes as the baseline.`),
      ...when(baseline.first?.exitCode, `The baseline exits with ${baseline.first?.exitCode}.`),
    ],
    unknowns: [
      ...variants.flatMap((standing, position) => doubtsAbout(race, entrants, standing, position)),
      ...when(tooShort, 'The workload is too short to time. Repeat the work until a run takes 50 ms or more.'),
      ...when(
        baselineVaries && checkedBy === 'none',
        'If the lines that vary are timings, mask them with ignoreOutput.',
      ),
      ...when(
        isCompared && baseline.first?.stdout.trim() === '' && baseline.first.passed === undefined,
        'The baseline prints nothing to compare, so only its exit code shows that a variant is right.',
      ),
    ],
    limitations: [
      ...when(
        baseline.printedBytes > LARGE_OUTPUT_BYTES,
        `A run prints ${rounded(baseline.printedBytes / 1e6, 3)} MB, and its time includes passing that through a pipe.`,
      ),
      ...when(isCompared, 'Standard error and files that the program writes are not compared.'),
      ...when(
        !tooShort && spreadMs > NOISY_SPREAD * medianMs,
        `The times are noisy: the baseline's spread is ${percentOf(spreadMs, medianMs)}%.`,
      ),
      ...when(
        machine.load > machine.cores,
        `The machine is busy: a load of ${machine.load} on ${counted(machine.cores, 'core')}.`,
      ),
    ],
    coverage: [
      `A warm-up and ${counted(race.rounds, 'shuffled round')}.`,
      ...when(checkedBy === 'output', "Every run's standard output and exit code were compared with the baseline's."),
      ...when(
        checkedBy === 'pass rule',
        "The baseline's own output varies, so every run was judged by the test's pass rule.",
      ),
    ],
  };
}
