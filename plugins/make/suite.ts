import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { Context, ExecResult } from 'ce-kit/plugin';
import { type BuildNode, groupOptions, includeOf, type TestResult } from 'ce-kit/toolchain';
import { readLeftBehind } from '../../src/util/left-behind.ts';
import { isInside, realPathOf } from '../../src/util/paths.ts';
import { shellWords } from '../../src/util/shell-words.ts';
import { type Call, stepsOf } from './calls.ts';
import { targetName } from './nodes.ts';
import type { Command } from './plan.ts';
import { stemOf } from './products.ts';
import type { TestStart } from './record.ts';
import { buildEnvironment, MAKE, shellArguments } from './shell.ts';
import type { Workshop } from './workshop.ts';

export const OUTPUT_BYTES = 1500;
const LONGEST_LOG = 16 * 1024 ** 2;
/** One command holds every test, and may compile them too. */
const SUITE_FACTOR = 3;

/** How to run test commands in the copy. They may compile, so they see the shims and the compilers. */
export async function suiteSettings(ctx: Context<unknown>, workshop: Workshop, commands: Command[]) {
  const { site, state, recipe, tree, calls, witness } = workshop;
  const programs = [
    ...state.steps.map(({ driver }) => driver).filter(isAbsolute),
    ...Object.values(recipe.compiler?.drivers ?? {}).map(({ binary }) => binary.path),
    ...[await ctx.findBinary(MAKE)].flatMap((binary) => binary?.path ?? []),
    ...ctx.scanPrograms(/^(cc|gcc|clang)$/),
  ];
  const toolchains = [...new Set(programs)].flatMap((path) => {
    const prefix = dirname(dirname(realPathOf(path)));
    return [path, ...['bin', 'lib', 'lib64', 'libexec', 'include'].map((name) => join(prefix, name))];
  });
  const named = state.steps.flatMap(({ options, inputs }) => [
    ...groupOptions(options).flatMap((option) => includeOf(option)?.path ?? /^-L(.+)/.exec(option.join(''))?.[1] ?? []),
    ...inputs,
  ]);
  return {
    args: await shellArguments(ctx, workshop, commands, witness?.settings),
    env: buildEnvironment(workshop),
    cwd: workshop.top,
    timeoutS: ctx.host.limits.processS * SUITE_FACTOR,
    readable: [
      ...new Set([
        site.folder,
        site.root,
        ...toolchains,
        ...named.filter((path) => isAbsolute(path) && !isInside(path, tree)),
      ]),
    ],
    writable: [tree, calls, ...(witness ? [witness.folder] : [])],
  };
}

/** One of the tests that Automake's harness runs. */
export const harnessCommand = (name: string): Command => [
  ...['make', '-C', dirname(name), 'check-am'],
  `TEST_LOGS=${basename(name)}.log`,
];

export function outcomeOfHarness(text: string): TestResult['outcome'] {
  const results = [...text.matchAll(/^:test-result: *(\w+)/gm)].map(([, word]) => word);
  if (results.length === 0 || results.some((word) => !/^(PASS|XFAIL|SKIP)$/.test(word ?? ''))) return 'failed';
  return results.every((word) => word === 'SKIP') ? 'skipped' : 'passed';
}

/** The harness leaves a .trs file for each test. Those of earlier runs were removed before this one. */
export function harnessResults({ top, files }: Workshop): (TestResult & { output?: string })[] {
  const read = (path: string) => readLeftBehind(path, LONGEST_LOG)?.toString() ?? '';
  return files()
    .filter((path) => path.endsWith('.trs'))
    .map((path) => {
      const base = path.slice(0, -'.trs'.length);
      const outcome = outcomeOfHarness(read(path));
      const output = outcome === 'failed' ? read(`${base}.log`).slice(-OUTPUT_BYTES) : undefined;
      return {
        name: relative(top, base),
        status: outcome === 'skipped' ? 'notrun' : outcome === 'passed' ? 'passed' : 'failed',
        outcome,
        output,
      };
    });
}

/** Whether make gave up on a file that did not compile or link. A test may also expect a compiler to fail. */
export function stoppedAtCompiler(failedCalls: Call[], { exitCode, stdout, stderr }: ExecResult): boolean {
  const goals = [...`${stdout}${stderr}`.matchAll(/\*\*\* \[(?:[^\]\n]*: )?([^\]\n]+)\]/g)].map(([, goal = '']) =>
    stemOf(goal),
  );
  return exitCode !== 0 && failedCalls.flatMap(stepsOf).some(({ output }) => goals.includes(stemOf(output)));
}

function simpleCommands(line: string): string[][] {
  try {
    const commands: string[][] = [[]];
    for (const word of shellWords(line, 'make')) {
      if (word === '&&' || word === ';') commands.push([]);
      else commands.at(-1)?.push(word);
    }
    return commands;
  } catch {
    return [];
  }
}

/** The programs of this build that plain lines of a recipe start. A line with a pipe or a variable says nothing sure. */
export function startsIn(script: string, nodes: BuildNode[], top: string): TestStart[] {
  const programs = new Set(nodes.flatMap((node) => (node.type === 'executable' ? node.name : [])));
  const folders = [top];
  return script.split('\n').flatMap((line) => {
    const [, move, folder = top] = /^g?make(?:\[\d+\])?: (Entering|Leaving) directory [`'](.*)'$/.exec(line) ?? [];
    if (move === 'Entering') folders.push(folder);
    else if (move) folders.pop();
    let directory = folders.at(-1) ?? top;
    return simpleCommands(/[$`|<>*]/.test(line) ? '' : line).flatMap(([program = '', ...args]) => {
      if (program === 'cd') directory = resolve(directory, args[0] ?? '.');
      const target = targetName(top, resolve(directory, program));
      return program.includes('/') && programs.has(target) ? { target, args, directory: relative(top, directory) } : [];
    });
  });
}
