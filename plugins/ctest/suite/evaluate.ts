import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isFailure } from 'ce-kit/plugin';
import { addTo } from '../../../src/util/collections.ts';
import type { Watch } from '../../../src/util/file-memo.ts';
import { realPathOf } from '../../../src/util/paths.ts';
import { statOf } from '../../../src/util/signature.ts';
import { decodeText } from '../../../src/util/text.ts';
import { holds } from './condition.ts';
import { type Command, parseScript } from './script.ts';
import { type Suite, setProperty, type Test, workingDirectoryOf } from './test.ts';
import { loopItems, splitList, Unsupported, type Variables, wordsOf } from './values.ts';

export const TEST_FILE = 'CTestTestfile.cmake';
const BLOCKS = new Set(['if', 'foreach', 'while', 'function', 'macro', 'block']);
const NO_EFFECT = new Set(['message', 'cmake_policy', 'cmake_minimum_required', 'include_guard']);
const MAX_DEPTH = 100;
const MAX_STEPS = 3_000_000;
const TOO_LONG = `files that loop or include themselves, past the limit of ${MAX_STEPS} commands or ${MAX_DEPTH} levels`;
const MAX_WARNINGS = 20;

interface Statement extends Command {
  /** For a block: its opening command and each `else` or `elseif`, with what follows it. */
  arms?: { head: Command; body: Statement[] }[];
}

/** Nothing if a block is left open, or a closing command has no block. */
function nest(commands: Command[]): Statement[] | undefined {
  const top: Statement[] = [];
  const open: Required<Statement>[] = [];
  for (const command of commands) {
    const block = open.at(-1);
    const body = block?.arms.at(-1)?.body ?? top;
    if (BLOCKS.has(command.name)) {
      open.push({ ...command, arms: [{ head: command, body: [] }] });
      body.push(open.at(-1) as Statement);
    } else if (command.name === `end${block?.name}`) open.pop();
    else if (block?.name === 'if' && /^else(if)?$/.test(command.name)) block.arms.push({ head: command, body: [] });
    else body.push(command);
  }
  return open.length === 0 ? top : undefined;
}

/** Runs the files that ctest runs to list its tests, but starts no program and writes nothing. */
class Evaluator {
  readonly suite: Suite;
  readonly #watch: Watch;
  readonly #variables: Variables = new Map();
  readonly #byDirectory = new Map<string, Test[]>();
  #ignored = new Set<string>();
  #directory: string;
  #file = '';
  #depth = 0;
  #steps = 0;
  /** Lists that ctest would have written before including them. */
  readonly #undiscovered = new Set<string>();

  constructor(buildDir: string, configuration: string | undefined, watch: Watch) {
    this.suite = { buildDir, configuration, tests: [], byName: new Map(), warnings: [] };
    this.#watch = watch;
    this.#directory = realPathOf(buildDir);
  }

  #stat = (path: string) => {
    const full = resolve(this.#directory, path);
    this.#watch(full);
    return path ? statOf(full) : undefined;
  };

  #warn(text: string): void {
    const { warnings } = this.suite;
    if (warnings.length < MAX_WARNINGS && !warnings.includes(text)) warnings.push(text);
  }

  start(): void {
    if (this.#stat('CTestCustom.cmake')) this.#include(join(this.#directory, 'CTestCustom.cmake'));
    this.#ignored = new Set(splitList(this.#variables.get('CTEST_CUSTOM_TESTS_IGNORE')));
    this.#variables.clear();
    this.#variables.set('CTEST_CONFIGURATION_TYPE', this.suite.configuration ?? '');
    this.#enter(this.#directory);
  }

  #enter(directory: string): void {
    const outer = this.#directory;
    this.#directory = realPathOf(directory);
    const name = [TEST_FILE, 'DartTestfile.txt'].find((candidate) => this.#stat(candidate));
    if (name) this.#include(join(this.#directory, name));
    this.#directory = outer;
  }

  #setFile(path: string): void {
    this.#file = path;
    this.#variables.set('CMAKE_CURRENT_LIST_FILE', path).set('CMAKE_CURRENT_LIST_DIR', dirname(path));
  }

  #include(path: string): void {
    const { commands, errorLine } = parseScript(this.#stat(path)?.isFile() ? decodeText(readFileSync(path)) : '');
    const statements = errorLine === undefined ? nest(commands) : undefined;
    if (!statements) {
      this.#warn(`${path}${errorLine ? `:${errorLine}` : ''} is cut off or is not CMake, so ctest would stop there.`);
      return;
    }
    this.#steps += commands.length;
    const outer = this.#file;
    this.#setFile(path);
    this.#run(statements);
    this.#setFile(outer);
  }

  /** False after `return`. */
  #run(statements: Statement[]): boolean {
    this.#depth++;
    const goesOn = statements.every((statement) => {
      try {
        if (++this.#steps > MAX_STEPS || this.#depth > MAX_DEPTH) {
          this.#steps = MAX_STEPS;
          throw new Unsupported(TOO_LONG);
        }
        return statement.arms ? this.#runBlock(statement.name, statement.arms) : this.#runCommand(statement);
      } catch (error) {
        if (!(error instanceof Unsupported || isFailure(error))) throw error;
        this.#warn(`${this.#file}:${statement.line}: cannot evaluate ${error.message}`);
        return this.#steps < MAX_STEPS;
      }
    });
    this.#depth--;
    return goesOn;
  }

  #runBlock(name: string, arms: NonNullable<Statement['arms']>): boolean {
    if (name === 'function' || name === 'macro') return true;
    if (name === 'if') {
      const taken = arms.find(({ head }) => head.name === 'else' || holds(head.args, this.#variables, this.#stat));
      return this.#run(taken?.body ?? []);
    }
    const [{ head, body }] = arms as [(typeof arms)[number]];
    const [variable = '', ...items] = wordsOf(head.args, this.#variables);
    if (name !== 'foreach') throw new Unsupported(`${name}()`);
    return loopItems(items, this.#variables).every((item) => {
      this.#variables.set(variable, item);
      if (++this.#steps >= MAX_STEPS) throw new Unsupported(TOO_LONG);
      return this.#run(body);
    });
  }

  #runCommand({ name, args }: Command): boolean {
    if (name === 'return') return false;
    if (NO_EFFECT.has(name)) return true;
    const words = wordsOf(args, this.#variables);
    const [first = ''] = words;
    if (name === 'add_test') this.#addTest(first, words.slice(1));
    else if (name === 'set_tests_properties') this.#setProperties(words);
    else if (name === 'set_directory_properties') this.#setLabels(words);
    else if (name === 'subdirs' || name === 'add_subdirectory')
      for (const folder of name === 'subdirs' ? words : [first]) this.#enter(resolve(this.#directory, folder));
    else if (name === 'include') this.#includeNamed(first, words.includes('OPTIONAL'));
    else if (name === 'set' && words.length > 1) this.#variables.set(first, words.slice(1).join(';'));
    else if (name === 'set' || name === 'unset') this.#variables.delete(first);
    else if (name === 'list' && first === 'APPEND' && words[1])
      this.#variables.set(words[1], [...splitList(this.#variables.get(words[1])), ...words.slice(2)].join(';'));
    else if (name.endsWith('_discover_tests_impl')) this.#skipDiscovery(words);
    else throw new Unsupported(`${name}()`);
    return true;
  }

  #includeNamed(name: string, optional: boolean): void {
    const path = resolve(this.#directory, name);
    // The frameworks' discovery scripts only define functions, and calling one is reported.
    if (/(GoogleTest|Catch|doctest)AddTests(\.cmake)?$/.test(name)) return;
    if (this.#stat(path)) this.#include(path);
    else if (!optional && !this.#undiscovered.has(path))
      this.#warn(`${this.#file} includes ${path}, which does not exist, so ctest would stop there.`);
  }

  #skipDiscovery(words: string[]): void {
    const after = (key: string) => words[words.indexOf(key) + 1] ?? '';
    const list = resolve(this.#directory, after('CTEST_FILE'));
    this.#undiscovered.add(list);
    this.suite.awaitsDiscovery = true;
    this.#warn(
      `The list of the tests in ${after('TEST_EXECUTABLE')} is ${this.#stat(list) ? 'stale' : 'missing'}: ctest runs that program to make it (PRE_TEST).`,
    );
  }

  #addTest(name: string, command: string[]): void {
    if (command.length === 0) throw new Unsupported('add_test() without a command');
    if (this.#ignored.has(name)) return;
    const { tests, byName } = this.suite;
    const test = { name, number: tests.length + 1, command, directory: this.#directory, properties: {} };
    tests.push(test);
    addTo(byName, name, test);
    addTo(this.#byDirectory, this.#directory, test);
  }

  #setProperties(words: string[]): void {
    const start = words.indexOf('PROPERTIES');
    for (const name of words.slice(0, Math.max(start, 0)))
      for (const test of this.suite.byName.get(name) ?? [])
        for (let at = start + 1; at + 1 < words.length; at += 2) {
          const [key, value] = [words[at] as string, words[at + 1] as string];
          setProperty(test, key, value);
          if (key === 'WORKING_DIRECTORY' && value !== test.directory) addTo(this.#byDirectory, value, test);
        }
  }

  /** ctest gives a folder's labels to the tests that run in it, which are not always those declared in it. */
  #setLabels(words: string[]): void {
    for (let at = words.indexOf('PROPERTIES') + 1; at + 1 < words.length; at += 2)
      for (const test of words[at] === 'LABELS' ? (this.#byDirectory.get(this.#directory) ?? []) : [])
        if (workingDirectoryOf(test) === this.#directory) setProperty(test, 'LABELS', words[at + 1] as string);
  }
}

export function evaluateSuite(buildDir: string, configuration: string | undefined, watch: Watch): Suite {
  const evaluator = new Evaluator(buildDir, configuration, watch);
  evaluator.start();
  return evaluator.suite;
}
