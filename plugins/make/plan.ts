import { readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import type { ProjectPlace } from 'ce-kit/toolchain';
import { reachable } from '../../src/util/collections.ts';
import { commandsOf } from '../../src/util/command-chain.ts';
import { isSamePath } from '../../src/util/same-path.ts';
import { shellLine, shellWords } from '../../src/util/shell-words.ts';
import { isFile } from '../../src/util/signature.ts';
import { MAKEFILES, type Outline, readMakefile } from './makefile.ts';
import { COMPILER_NAME } from './shims.ts';

export type Command = string[];

/** What a call said of how to build. A later call that says nothing goes on with it, as with a configured folder. */
export type Wishes = Pick<ProjectPlace, 'buildSystem' | 'buildCommand' | 'testCommand'> & {
  variables?: Record<string, string>;
};

export interface Suite {
  name: string;
  commands: Command[];
}

export interface Plan {
  wishes: Wishes;
  /** Run once for each fresh copy, with no flags added, since they probe the compiler. */
  configure: Command[];
  build: Command[];
  /** How to make one more target, where the build ends in make. */
  make?: Command;
  suite?: Suite;
  /** What make builds by default runs the tests too. */
  buildRunsTests: boolean;
  /** The compiler that the project names. */
  driver?: string;
  /** Beside those that are known by their names: the files that say how it is built. */
  descriptions: string[];
  /** It reads files above its own folder. */
  climbs: boolean;
}

const TEST_TARGETS = ['check', 'test'];
const HAND_CONFIGURED = ['config.mk', 'config.mak', 'config.make', 'Makefile.config', 'Makefile.conf'];

export const isMake = ([program = '']: Command): boolean => /^g?make$/.test(basename(program));
export const isAssignment = (word: string): boolean => /^\w+=/.test(word);
export const describeCommands = (commands: Command[]): string => commands.map(shellLine).join(' && ');

const configures = (command: Command): boolean =>
  command
    .filter((word) => !isAssignment(word) && !/^(env|(ba)?sh)$/.test(word))
    .slice(0, 1)
    .some((word) => /^(configure|autoreconf|autogen|bootstrap)(\.sh)?$/.test(basename(word)));

/** The options that the owner last gave to configure. */
function ownersOptions(sourceDir: string): string[] {
  const status = join(sourceDir, 'config.status');
  const [, quoted] = (isFile(status) && /^ac_cs_config=(.*)$/m.exec(readFileSync(status, 'utf8'))) || [];
  return quoted ? shellWords(shellWords(quoted, status).join(' '), status) : [];
}

function configureSteps(sourceDir: string, { buildSystem, variables = {} }: Wishes): Command[] {
  const has = (name: string) => isFile(join(sourceDir, name));
  const hasMakefile = MAKEFILES.some(has);
  const isWanted = has('configure')
    ? !HAND_CONFIGURED.some(has) || has('config.status')
    : has('configure.ac') && !hasMakefile;
  const isDeclined = buildSystem === 'make' && hasMakefile && !has('config.status');
  if (buildSystem !== 'autotools' && (!isWanted || isDeclined)) return [];
  if (!has('configure') && !has('configure.ac'))
    throw toolFailure('NOT_FOUND', `${sourceDir} has no configure or configure.ac.`, 'Leave buildSystem out.');
  const settings = Object.entries(variables).map(([name, value]) => (value ? `${name}=${value}` : name));
  return [
    ...(has('configure') ? [] : [['autoreconf', '--install']]),
    ['./configure', ...ownersOptions(sourceDir), ...settings],
  ];
}

/** A call of make without its goals, and the Makefile that it reads. */
function readMakeCall(sourceDir: string, [program = 'make', ...args]: Command, isConfigured: boolean) {
  const given = (option: string) =>
    args.flatMap((word, at) => (word.startsWith(option) ? word.slice(2) || (args[at + 1] ?? '') : []));
  const [folders, files] = [given('-C'), given('-f')];
  const options = [...folders.flatMap((folder) => ['-C', folder]), ...files.flatMap((file) => ['-f', file])];
  const templates = isConfigured ? ['Makefile.am', 'Makefile.in'] : [];
  const names = files.length > 0 ? files : [...templates, ...MAKEFILES];
  return {
    make: [program, ...options, ...args.filter(isAssignment)],
    outline: readMakefile(resolve(sourceDir, ...folders), names),
  };
}

/** Automake gives every project a `check`. */
function testTargetOf({ rules, files: [top = ''] }: Outline): string | undefined {
  return top.endsWith('.am') ? 'check' : TEST_TARGETS.find((name) => rules.has(name));
}

function suiteOf(line: string): Suite {
  const commands = commandsOf(line, 'testCommand');
  const last = commands.at(-1) as Command;
  const goal = commands.length === 1 && isMake(last) && last.find((word) => TEST_TARGETS.includes(word));
  return { name: goal || describeCommands(commands), commands };
}

function driverOf(commands: Command[], { variables }: Outline): string | undefined {
  const values = ['CC', 'CXX'].flatMap((name) => [
    commands
      .flat()
      .findLast((word) => word.startsWith(`${name}=`))
      ?.slice(name.length + 1),
    variables.get(name),
    process.env[name],
  ]);
  const words = [...values.flatMap((value) => value?.split(/\s+/) ?? []), ...commands.map(([program = '']) => program)];
  return words.find((word) => COMPILER_NAME.test(basename(word)) && !word.includes('$'));
}

/**
 * The call's own commands come first, then config's, then those of the last recorded build, then what the files suggest.
 * `at` is where the sources are read, which for another revision is not their own folder.
 */
export function planOf(
  ctx: Context<unknown>,
  { sourceDir: checkout, at: sourceDir }: { sourceDir: string; at: string },
  asked: Wishes,
  last: Wishes = {},
): Plan {
  const config: Wishes = isSamePath(checkout, ctx.host.projectRoot) ? ctx.host : {};
  const startsOver = asked.buildCommand ?? (asked.buildSystem === 'command' ? undefined : asked.buildSystem);
  const wishes: Wishes = {
    buildSystem: asked.buildSystem ?? (startsOver ? undefined : last.buildSystem),
    buildCommand: startsOver || config.buildCommand ? asked.buildCommand : last.buildCommand,
    testCommand: asked.testCommand ?? last.testCommand,
    variables: asked.variables ?? (startsOver && startsOver !== last.buildSystem ? undefined : last.variables),
  };
  const line = wishes.buildCommand ?? (startsOver ? undefined : config.buildCommand);
  if (line && wishes.variables)
    throw toolFailure('INVALID_INPUT', 'variables cannot be added to buildCommand.', 'Write them in buildCommand.');
  const given = line === undefined ? undefined : commandsOf(line, 'buildCommand');
  const probing = given ? given.findIndex((command) => !configures(command)) : 0;
  const configure = given ? given.slice(0, Math.max(probing, 0)) : configureSteps(sourceDir, wishes);
  const settings = configure.length > 0 ? [] : Object.entries(wishes.variables ?? {}).map((pair) => pair.join('='));
  const final = given?.at(-1);
  const { make, outline } = readMakeCall(
    sourceDir,
    final && isMake(final) ? final : ['make', ...settings],
    configure.length > 0,
  );
  const hasMakefile = outline.files.length > 0 || configure.length > 0;
  const build = given?.slice(configure.length) ?? (hasMakefile ? [make] : []);

  const target = testTargetOf(outline);
  const testLine = asked.testCommand ?? config.testCommand ?? (target ? undefined : wishes.testCommand);
  const byDefault = target ? { name: target, commands: [[...make, target]] } : undefined;
  const suite = testLine === undefined ? byDefault : suiteOf(testLine);
  if (build.length === 0 && !suite)
    throw toolFailure('NOT_FOUND', `${sourceDir} has no Makefile or configure script.`, 'Give buildCommand.');

  const goal = outline.defaultGoal ?? '';
  const goals = [goal, ...reachable([goal], (name) => outline.rules.get(name) ?? [])];
  const words = [...configure, ...build].flat();
  const scripts = words
    .map((word) => resolve(sourceDir, word))
    .filter((path) => /(\.(sh|py|pl)|\/[^./]+)$/.test(path) && isFile(path));
  return {
    ...{ wishes, configure, build, suite },
    make: hasMakefile && (!final || isMake(final)) ? make : undefined,
    buildRunsTests: !given && suite !== undefined && goals.includes(suite.name),
    driver: driverOf([...configure, ...build], outline),
    descriptions: [...outline.files, ...scripts],
    climbs: outline.climbs || words.some((word) => word.includes('../')),
  };
}
