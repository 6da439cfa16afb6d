import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import {
  type BugTracker,
  describeEnding,
  groupOptions,
  includeOf,
  isGnuC,
  levelOf,
  PROGRAMS,
  type Program,
  REGISTRY,
  withoutOptions,
} from 'ce-kit/toolchain';
import { shellLine } from '../../../src/util/shell-words.ts';
import { decodeText } from '../../../src/util/text.ts';
import { headOf } from '../../../src/util/unified-diff.ts';
import type { Inquiry } from '../gather/inquiry.ts';
import type { Observation } from '../lab/outcome.ts';
import type { Result } from '../result.ts';
import { reportOf } from './forms.ts';
import { inline } from './markdown.ts';

const OUTPUT_LINES = 30;
const DIFF_LINES = 80;

function excerpt(text: string, lines: number): string {
  const { text: head, truncated } = headOf(text, lines);
  return `${head.trimEnd()}${truncated ? '\n[...]' : ''}`;
}

/** Include paths are the reporter's own, and mean nothing to a maintainer. */
const flagsOf = ({ units: [main], linkFlags }: Program): string[] => [
  ...groupOptions(withoutOptions(main.flags, /^-W(?![alp],)/))
    .filter((option) => includeOf(option)?.role !== 'search')
    .flat(),
  ...linkFlags.filter((flag) => flag.startsWith('-l')),
];

function sessionOf({ program, build, run }: Observation): string {
  const { compiler, units, run: settings } = program;
  const [main, ...rest] = units;
  const driver = compiler.drivers[main.language];
  const others = run ? rest.map(({ file }) => basename(file).replace(/\.\w+$/, '.o')) : ['-c'];
  const compile = shellLine([
    driver?.binary.name ?? compiler.id,
    ...(driver?.args ?? []),
    basename(main.file),
    ...others,
    ...flagsOf(program),
  ]);
  if (!run)
    return `$ ${compile}\n${excerpt(build.process.stderr.replaceAll(main.file, basename(main.file)), OUTPUT_LINES) || `[no message; ${build.crash}]`}`;
  const command = `${shellLine(['./a.out', ...settings.args])}${settings.stdin ? ' < input.txt' : ''}`;
  const ending = run.exitCode === 0 ? '' : `[${describeEnding(run)}]`;
  return [`$ ${compile} && ${command}`, excerpt(run.stdout, OUTPUT_LINES), ending].filter(Boolean).join('\n');
}

function needsOf({ program: { units, run }, build }: Observation, source: string): string[] {
  const others = build.crash ? [] : units.slice(1).map(({ file }) => inline(basename(file)));
  return [
    ...(others.length > 0
      ? [`It is linked with ${others.join(', ')}, built the good way. Attach them, or fold them in.`]
      : []),
    ...(/^\s*#\s*include\s*"/m.test(source)
      ? ['It includes headers of its own. Attach them, or the preprocessed source.']
      : []),
    ...(run.stdin && !build.crash ? [`input.txt holds ${inline(JSON.stringify(run.stdin.slice(0, 2000)))}.`] : []),
  ];
}

async function bannerOf(
  ctx: Context<unknown>,
  { compiler, units: [main] }: Program,
  tracker: BugTracker,
): Promise<string> {
  const driver = compiler.drivers[main.language];
  const said = driver && (await ctx.exec(driver.binary, [...driver.args, ...tracker.versionArgs]));
  return said ? said.stdout + said.stderr : compiler.name;
}

/** Saves the report as a view. It shows the reduced program if that was seen to misbehave here too, and else the original. */
export async function draftReport(
  { ctx, facts, pair, trail }: Inquiry,
  result: Result,
  reduced: { suspect: Observation; reference?: Observation } | undefined,
): Promise<string | undefined> {
  const { tracker } = await (await ctx.use(REGISTRY)).familyOf(pair.suspect.compiler);
  if (!tracker || !isGnuC(pair.suspect)) {
    trail.skip('report', 'There are forms for gcc and clang on C and C++ only.');
    return undefined;
  }
  const { crash, failedUnit } = facts.suspect.build;
  const original = {
    suspect: {
      ...facts.suspect,
      program: crash && failedUnit ? { ...pair.suspect, units: [failedUnit] as Program['units'] } : pair.suspect,
    },
    reference: crash ? undefined : { ...facts.reference, program: pair.reference },
  };
  const shows =
    reduced &&
    (crash
      ? reduced.suspect.build.crash
      : reduced.suspect.run && reduced.suspect.behaviour !== reduced.reference?.behaviour);
  const { suspect, reference } = shows ? reduced : original;
  const { program } = suspect;
  const [main] = program.units;
  const source = decodeText(readFileSync(main.file));
  const culprit = shows ? result.reduced?.culprit : result.culprit;
  const expected = reference?.run && { stdout: reference.run.stdout, exitCode: reference.run.exitCode ?? 0 };
  const programs = await ctx.use(PROGRAMS);
  const report = reportOf(tracker, {
    result: shows ? result : { ...result, reduced: undefined },
    compiler: program.compiler,
    level: levelOf(main.flags),
    banner: await bannerOf(ctx, program, tracker),
    fileName: basename(main.file),
    test: { source, isCxx: main.language === 'c++', flags: flagsOf(program), args: program.run.args, expected },
    crash,
    session: [...(reference ? [sessionOf(reference)] : []), sessionOf(suspect)].join('\n'),
    needs: needsOf(suspect, source),
    culprit,
    diff: culprit?.diff && excerpt(readFileSync(programs.pathOf(culprit.diff), 'utf8'), DIFF_LINES),
  });
  const view = ctx.saveView('report', report);
  trail.note('report', `Drafted for ${tracker.name}.`);
  return view;
}
