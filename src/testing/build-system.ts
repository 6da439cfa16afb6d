import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../plugin/context.ts';
import type { Plugin } from '../plugin/manifest.ts';
import type { EvidenceRecord } from '../plugin/record.ts';
import { PROGRAMS } from '../toolchain/services/programs.ts';
import { PROJECT_FINDER } from '../toolchain/services/project-finder.ts';
import { REVISIONS } from '../toolchain/services/revisions.ts';
import { signatureOf } from '../util/signature.ts';
import { type Call, newFolder, openSession, type PluginTest, writeFiles } from './session.ts';

/**
 * How a build system builds the contract's project: one test program from `check.c` and `lib.c`, which both include
 * `lib.h`. It passes by exiting with 0.
 */
export interface BuildSystemTable {
  /** The provider's `name`. */
  name: string;
  /** Leave it out for a built-in provider. */
  plugin?: Plugin;
  options?: Record<string, unknown>;
  /** The build files. `{{mark}}` stands for a path that they may create whenever they are run, to show that no query does. */
  files: Record<string, string>;
  /** The names that the provider gives the test and its program. */
  test: string;
  target: string;
  /** More arguments for the tools that build, such as `buildCommand`. */
  input?: Record<string, unknown>;
  /** For a language other than C, the sources that take the place of the contract's. */
  sources?: ContractSources;
}

/** Each change is laid over `good`. */
interface ContractSources {
  good: Record<string, string>;
  /** The test fails. */
  failing: Record<string, string>;
  /** The file does not compile, at this line. */
  broken: { file: string; text: string; line: number };
}

const header = (size: number, answer: number) =>
  `#define SIZE ${size}\n#define ANSWER ${answer}\nint answer(int at);\n`;
const LIBRARY = `#include <stdlib.h>
#include "lib.h"
int answer(int at) {
  char *bytes = malloc(SIZE);
  ((volatile char *)bytes)[at] = 1;
  free(bytes);
  return ANSWER;
}
`;
const OVERFLOW_LINE = 5;
const IN_C: ContractSources = {
  good: {
    'lib.h': header(8, 42),
    'lib.c': LIBRARY,
    'check.c': '#include "lib.h"\nint main(void) { return answer(5) != 42; }\n',
  },
  failing: { 'lib.h': header(8, 41) },
  broken: { file: 'lib.c', text: `${LIBRARY}int broken(void) { return missing; }\n`, line: 9 },
};

type Probe = { step: 'commit' | 'model' | 'run'; test?: string; revision?: string };

async function commit(ctx: Context<unknown>): Promise<void> {
  const revisions = await ctx.use(REVISIONS);
  const author = [
    '-c',
    'user.name=contract',
    '-c',
    'user.email=contract@example.invalid',
    '-c',
    'commit.gpgSign=false',
  ];
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    [...author, 'commit', '-qm', 'good'],
  ])
    await revisions.git(ctx.host.cwd, args);
}

/** Asks the provider what no built-in tool shows plainly. */
async function probe({ step, test, revision }: Probe, ctx: Context<unknown>): Promise<unknown> {
  if (step === 'commit') return commit(ctx);
  const project = await (await ctx.use(PROJECT_FINDER)).open({}, { unconfigured: step === 'run' });
  if (step === 'model') {
    const files = (await project.commands()).map(({ command }) => command.file);
    return { buildSystem: project.buildSystem, files, targets: await project.targets() };
  }
  const variant = await project.variant({ label: 'contract', revision });
  const { runnables, failedBuild } = await variant.workload({ test });
  const [{ path = '', run = {} } = {}] = runnables;
  if (failedBuild) return { log: failedBuild.logs };
  const programs = await ctx.use(PROGRAMS);
  const program = await programs.resolve({ source: 'int unused;', language: 'c' });
  const { passed } = await programs.run({ path, program: { ...program, run: { ...program.run, ...run } } });
  return { passed };
}

const PROBE = {
  name: 'build-system-contract',
  version: '1.0.0',
  host: '>=0.2.0',
  tools: [
    {
      name: 'probe_project',
      description: 'Asks a provider of the project slot directly.',
      inputSchema: { type: 'object' },
      run: async (input: Probe, ctx: Context<unknown>) => ({
        summary: input.step,
        result: (await probe(input, ctx)) ?? {},
      }),
    },
  ],
} as unknown as Plugin;

interface Trial {
  cwd: string;
  mark: string;
  call: Call;
  /** As `call`, with the table's arguments for tools that build. */
  build: Call;
}

function resultOf<Result>({ result, status, summary, error }: EvidenceRecord<Result>): Result {
  ok(status === 'ok' && result, `${status}: ${summary} ${error?.fix ?? ''}`);
  return result;
}

const snapshot = (folder: string): string[] =>
  (readdirSync(folder, { recursive: true }) as string[])
    .filter((name) => !name.startsWith('.git'))
    .map((name) => `${name} ${signatureOf(join(folder, name))}`);

type Tested = { counts: { passed: number; failed: number }; tests: { name: string }[]; buildFailed?: boolean };
type Sanitized = { clean: boolean | null; findings: { kind: string; file: string; line: number }[] };
type Built = { success: boolean; diagnostics: { severity: string; file?: string; line?: number }[] };
type Model = { buildSystem: string; files: string[]; targets: { name: string; type: string; artifacts: string[] }[] };

/** What every provider of the project slot must do. They run in order, and share one project. They need git and a C compiler. */
export function buildSystemTests(table: BuildSystemTable): PluginTest[] {
  const { name, plugin, test, target, sources = IN_C } = table;
  let shared: Promise<Trial> | undefined;

  async function open(): Promise<Trial> {
    const mark = join(newFolder(), 'ran');
    const files = Object.entries(table.files).map(([file, text]) => [file, text.replaceAll('{{mark}}', mark)]);
    const cwd = newFolder({ ...sources.good, ...Object.fromEntries(files) });
    const call = await openSession(cwd, [...(plugin ? [plugin] : []), PROBE], table);
    resultOf(await call('probe_project', { step: 'commit' }));
    return { cwd, mark, call, build: (tool, input) => call(tool, { ...table.input, ...input }) };
  }

  async function sanitizesAside({ cwd, build }: Trial): Promise<void> {
    const before = snapshot(cwd);
    strictEqual(resultOf(await build<Sanitized>('sanitize', { sanitizers: ['address'] })).clean, true);
    deepStrictEqual(snapshot(cwd), before);
    writeFiles(cwd, { 'lib.h': header(4, 42) });
    const [{ kind, file, line } = {}] = resultOf(
      await build<Sanitized>('sanitize', { sanitizers: ['address'] }),
    ).findings;
    deepStrictEqual(
      { kind, file, line },
      { kind: 'heap-buffer-overflow', file: join(cwd, 'lib.c'), line: OVERFLOW_LINE },
    );
  }

  async function buildsAndTests({ cwd, call, build }: Trial): Promise<void> {
    strictEqual(resultOf(await build<Built>('build_project')).success, true);
    const { counts, tests } = resultOf(await build<Tested>('run_tests'));
    deepStrictEqual([counts.passed, counts.failed, tests[0]?.name], [1, 0, test]);
    deepStrictEqual(
      resultOf(await call<Tested>('list_tests')).tests.map((listed) => listed.name),
      [test],
    );
    writeFiles(cwd, sources.failing);
    strictEqual(resultOf(await build<Tested>('run_tests')).counts.failed, 1);
  }

  async function answersQueries({ cwd, mark, call }: Trial): Promise<void> {
    const before = signatureOf(mark);
    // A build system that is asked now would run the build files again.
    writeFiles(
      cwd,
      Object.fromEntries(Object.keys(table.files).map((file) => [file, readFileSync(join(cwd, file), 'utf8')])),
    );
    const { buildSystem, files, targets } = resultOf(await call<Model>('probe_project', { step: 'model' }));
    strictEqual(buildSystem, name);
    const program = targets.find((found) => found.name === target);
    ok(
      program?.type === 'executable' && program.artifacts.some(existsSync),
      `${target} is no built program: ${JSON.stringify(targets)}`,
    );
    await call('list_tests');
    if (sources === IN_C) {
      ok(files.includes(join(cwd, 'lib.c')), `lib.c has no command, only: ${files.join(', ')}`);
      resultOf(await call('compile', { file: 'lib.c' }));
    }
    strictEqual(signatureOf(mark), before, 'a query ran the build files');
  }

  async function buildsRevisions({ cwd, call }: Trial): Promise<void> {
    writeFiles(cwd, sources.failing);
    deepStrictEqual(resultOf(await call('probe_project', { step: 'run', test, revision: 'HEAD' })), { passed: true });
    deepStrictEqual(resultOf(await call('probe_project', { step: 'run', test })), { passed: false });
  }

  async function placesErrors({ cwd, build }: Trial): Promise<void> {
    const { file, text, line } = sources.broken;
    writeFiles(cwd, { [file]: text });
    const { success, diagnostics } = resultOf(await build<Built>('build_project'));
    const error = diagnostics.find(({ severity }) => severity === 'error');
    deepStrictEqual([success, error?.file, error?.line], [false, join(cwd, file), line]);
    strictEqual((await build<Tested>('run_tests')).result?.buildFailed, true);
  }

  const clauses: [string, (trial: Trial) => Promise<void>][] = [
    ['builds, lists and runs the tests, and sees an edit', buildsAndTests],
    ['knows its commands and targets, and runs nothing to say so', answersQueries],
    ['builds a variant at a revision', buildsRevisions],
    ["gives a build's errors at the sources' own paths", placesErrors],
  ];
  if (sources === IN_C) clauses.unshift(['sanitizes a fresh clone outside it, and sees a header edit', sanitizesAside]);
  return clauses.map(([title, check]) => ({
    name: `${name} ${title}`,
    async run() {
      shared ??= open();
      const trial = await shared;
      writeFiles(trial.cwd, sources.good);
      await check(trial);
    },
  }));
}
