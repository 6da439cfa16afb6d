import { dirname } from 'node:path';
import { type Context, type ExecResult, secondsLeft, toolFailure, type Warrant } from 'ce-kit/plugin';
import {
  describeEnding,
  formatDiagnostic,
  PROJECT_FINDER,
  type ProjectBuild,
  type ProjectTest,
  type TestRun,
  type TestRunRequest,
} from 'ce-kit/toolchain';
import { shellLine } from '../../src/util/shell-words.ts';
import { Builder, diagnosticsOf, outputOf } from './build.ts';
import { type Command, describeCommands, isMake, type Plan, type Suite } from './plan.ts';
import { hiddenFailure, maskingLine, onlyBuilds } from './recipes.ts';
import { type KnownTests, readRecord, writeRecord } from './record.ts';
import { SHELL } from './shell.ts';
import { harnessCommand, harnessResults, OUTPUT_BYTES, startsIn, stoppedAtCompiler, suiteSettings } from './suite.ts';
import type { Workshop } from './workshop.ts';

const LINE_SHOWN = 120;

export const noSuite = (otherwise = '') =>
  toolFailure('NOT_FOUND', 'The project has no make target "check" or "test".', `Give testCommand${otherwise}.`);

/** One by one where Automake's harness has named them, and else the whole command as one. */
export function testsOf(suite: Suite | undefined, known: KnownTests | undefined): ProjectTest[] {
  if (!suite) return [];
  const names = isMake(suite.commands[0] ?? []) ? (known?.names ?? []) : [];
  return names.length > 0
    ? names.map((name) => ({ name, directory: dirname(name) }))
    : [{ name: suite.name, directory: '.' }];
}

function failedRun(failedBuild: ProjectBuild): TestRun {
  const error = failedBuild.diagnostics.find(({ severity }) => severity === 'error');
  const end = failedBuild.logs[failedBuild.failedStep ?? 'build']?.trim().slice(-300);
  const buildFailure = `The ${failedBuild.failedStep} failed: ${error ? formatDiagnostic(error).slice(0, 300) : end}`;
  return { built: [], results: [], flaky: [], buildFailure, failedBuild };
}

class SuiteRun {
  readonly #ctx: Context<unknown>;
  readonly #workshop: Workshop;
  readonly #request: TestRunRequest;
  readonly processes: ExecResult[] = [];
  failedBuild?: ProjectBuild;

  constructor(ctx: Context<unknown>, workshop: Workshop, request: TestRunRequest) {
    this.#ctx = ctx;
    this.#workshop = workshop;
    this.#request = request;
  }

  async exec(commands: Command[]): Promise<ExecResult> {
    const ctx = this.#ctx;
    const { jobs, runTimeoutS } = this.#request;
    const parallel = commands.map((command) => (jobs > 1 && isMake(command) ? [...command, `-j${jobs}`] : command));
    const { args, readable, writable, timeoutS, ...options } = await suiteSettings(ctx, this.#workshop, parallel);
    return ctx.exec(SHELL, ['-c', `exec 2>&1; ${args[1]}`], {
      ...options,
      timeoutS: runTimeoutS ?? (Number.isFinite(ctx.deadline) ? secondsLeft(ctx) : timeoutS),
      weight: jobs,
      confine: { readable, writable: [ctx.scratch('home'), ...writable] },
    });
  }

  async round({ name, commands }: Suite): Promise<TestRun['results']> {
    const workshop = this.#workshop;
    workshop.beginTests();
    const process = await this.exec(commands);
    this.processes.push(process);
    const log = outputOf(process);
    if (stoppedAtCompiler(await workshop.collect(false), process)) {
      const diagnostics = diagnosticsOf(workshop, log);
      this.failedBuild = {
        buildDir: workshop.top,
        configured: false,
        failedStep: 'build',
        diagnostics,
        logs: { build: log },
      };
    }
    const named = harnessResults(workshop);
    const outcome = process.exitCode === 0 ? 'passed' : 'failed';
    if (named.length > 0 && (outcome === 'passed' || named.some((result) => result.outcome === 'failed'))) return named;
    const failure = outcome === 'failed' && {
      exitValue: process.exitCode ?? undefined,
      exitCode: process.stoppedBy === 'timeout' ? 'Timeout' : (process.signal ?? undefined),
      failReason: process.exitCode === null ? `it ${describeEnding(process)}` : undefined,
      output: log.replaceAll(workshop.tree, workshop.site.root).slice(-OUTPUT_BYTES),
    };
    return [...named, { name, status: outcome, outcome, time: process.durationMs / 1000, ...failure }];
  }

  /** What the commands would run. Nothing where make cannot say, as before a folder that others need is built. */
  async script({ commands }: Suite): Promise<string | undefined> {
    const [only = []] = commands;
    if (commands.length > 1 || !isMake(only)) return commands.map(shellLine).join('\n');
    const { exitCode, stdout } = await this.exec([[...only, '-n', '-w']]);
    return exitCode === 0 ? stdout : undefined;
  }

  /** A rule that has run may be up to date, so only a script from before the run is sure to be whole. */
  grounds({ commands }: Suite, before: string | undefined, script: string): TestRun['grounds'] {
    const line = describeCommands(commands);
    const [only = []] = commands;
    const isIdle = before !== undefined && commands.length === 1 && isMake(only) && onlyBuilds(before);
    const hidden = this.processes.map((process) => hiddenFailure(outputOf(process))).find(Boolean);
    const masking = maskingLine(script, this.#workshop.makefiles())?.slice(0, LINE_SHOWN);
    const channel: Warrant = hidden
      ? { lacks: `${line} went on after "${hidden}"`, fix: 'The view test.log has all that it printed' }
      : masking
        ? {
            lacks: `${line} loses a program's exit code in "${masking}"`,
            fix: 'Let that line fail with the program, or give testCommand',
          }
        : { holds: 'its exit code is the verdict, and a failure that a script hides is not seen' };
    return {
      subject: [{ holds: 'the tests ran in a copy of these sources, with no result of an earlier run in it' }],
      reach: [
        isIdle
          ? { lacks: `${line} at most builds, and runs no test`, fix: 'Give testCommand' }
          : { holds: `${line} ran to its end` },
      ],
      channel: [channel],
    };
  }
}

/** The caller holds the folder's turn. */
export async function runTests(
  ctx: Context<unknown>,
  workshop: Workshop,
  plan: Plan,
  request: TestRunRequest,
): Promise<TestRun> {
  const { suite, wishes } = plan;
  if (!suite) throw noSuite();
  const finder = await ctx.use(PROJECT_FINDER);
  const known = readRecord(workshop.site.folder)?.tests;
  const all = testsOf(suite, known);
  const isWholeNamed = request.names?.includes(suite.name);
  const { tests, unknownNames } = finder.selectTests(
    all,
    isWholeNamed ? { ...request, names: undefined } : request,
    known?.failed,
  );
  if (tests.length === 0) return { built: [], results: [], flaky: [], unknownNames };

  workshop.load();
  if (!request.build && !workshop.isCurrent)
    throw toolFailure('NOT_FOUND', 'The project has not been built this way yet.', 'Leave "build" out.');
  const build = request.build ? await new Builder(ctx, workshop, plan).buildForTests() : undefined;
  if (build?.failedStep) {
    writeRecord(workshop, { wishes, failed: true });
    return failedRun(build);
  }
  const isWhole = tests.length === all.length;
  const parts = isWhole ? [suite] : tests.map(({ name }) => ({ name, commands: [harnessCommand(name)] }));
  const run = new SuiteRun(ctx, workshop, request);
  workshop.beginTests();
  const hasHarness = plan.descriptions.some((path) => path.endsWith('.am'));
  const before = hasHarness ? undefined : await run.script(suite);
  const { results, flaky } = await finder.inRounds(request.repeat, async () => {
    const found: TestRun['results'] = [];
    for (const part of parts) found.push(...(await run.round(part)));
    return found;
  });
  ctx.saveView('test.log', run.processes.map(outputOf).join('\n'));

  const named = results.map(({ name }) => name).filter((name) => name !== suite.name);
  const failed = results.filter(({ outcome }) => outcome === 'failed').map(({ name }) => name);
  const script = named.length > 0 ? '' : (before ?? (await run.script(suite)) ?? '');
  const starts = startsIn(script, workshop.nodes(), workshop.top);
  // A run that stops at a failure has not shown all the names.
  const names = isWhole && failed.length === 0 ? named : [...new Set([...(known?.names ?? []), ...named])];
  writeRecord(workshop, { wishes, failed: run.failedBuild !== undefined, tests: { names, failed, starts } });
  if (run.failedBuild) return failedRun(run.failedBuild);
  return {
    ...{ results, flaky, unknownNames },
    built: build ? ['all'] : [],
    buildDir: workshop.top,
    grounds: run.grounds(suite, before, script),
    refused: run.processes.find(({ exitCode, refused }) => exitCode !== 0 && refused)?.refused,
  };
}
