import { readFileSync } from 'node:fs';
import {
  type BuildModel,
  type CompileCommand,
  type Detector,
  languageOfFile,
  type ProjectTarget,
} from 'ce-kit/toolchain';
import { reachable } from '../../../src/util/collections.ts';
import { isFile } from '../../../src/util/signature.ts';

/** A name that a program holds once the sanitizer's runtime is linked. gcc drops UBSan's where nothing needs a check. */
const RUNTIME_MARKS: Partial<Record<Detector, string[]>> = {
  address: ['__asan_init'],
  thread: ['__tsan_init'],
  memory: ['__msan_init'],
  leak: ['__lsan_', 'liblsan'],
};

/** The sanitizers that are on after these flags, read in order. */
export function sanitizersOn(flags: string): Set<string> {
  const on = new Set<string>();
  for (const [, off, list = ''] of flags.matchAll(/-f(no-)?sanitize=([\w,-]+)/g))
    for (const name of list.split(',')) {
      if (!off) on.add(name);
      else if (name === 'all') on.clear();
      else on.delete(name);
    }
  return on;
}

function withDependencies(all: ProjectTarget[], names: string[]): ProjectTarget[] {
  const byName = new Map(all.map((target) => [target.name, target]));
  const used = reachable(names, (name) => byName.get(name)?.dependencies ?? []);
  return [...new Set([...names, ...used])].flatMap((name) => byName.get(name) ?? []);
}

function isCompiledWith({ file, argv }: CompileCommand, detectors: Detector[]): boolean {
  const language = languageOfFile(file);
  const on = sanitizersOn(argv.join(' '));
  return (language !== 'c' && language !== 'c++') || detectors.every((detector) => on.has(detector));
}

function isLinkedWith({ type, artifacts: [path] }: ProjectTarget, detectors: Detector[]): boolean {
  if (type !== 'executable' || !path || !isFile(path)) return true;
  const bytes = readFileSync(path);
  return detectors.every((name) => RUNTIME_MARKS[name]?.some((mark) => bytes.includes(mark)) ?? true);
}

/**
 * The targets, among these and all they use, that the sanitizers did not reach. Having asked for the flags is no
 * evidence, so this reads the commands that the build system generated and the programs themselves.
 */
export async function uninstrumented(build: BuildModel, names: string[], detectors: Detector[]): Promise<string[]> {
  if (detectors.includes('valgrind')) return [];
  const lacking = new Set(
    (await build.commands()).flatMap(({ target, command }) => (isCompiledWith(command, detectors) ? [] : [target])),
  );
  return withDependencies(await build.targets(), names)
    .filter((target) => lacking.has(target.name) || !isLinkedWith(target, detectors))
    .map(({ name }) => name);
}
