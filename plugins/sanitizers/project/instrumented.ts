import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import {
  type BuildModel,
  type Compilation,
  type CompileCommand,
  type Detector,
  languageOfFile,
  type ProjectTarget,
} from 'ce-kit/toolchain';
import { reachable } from '../../../src/util/collections.ts';
import { isFile } from '../../../src/util/signature.ts';
import { blindingFlag } from '../opt-outs.ts';
import { STARTS_THREADS } from '../trust.ts';

/** A name that a program holds once the sanitizer's runtime is linked. gcc drops UBSan's where nothing needs a check. */
const RUNTIME_MARKS: Partial<Record<Detector, string[]>> = {
  address: ['__asan_init'],
  thread: ['__tsan_init'],
  memory: ['__msan_init'],
  leak: ['__lsan_', 'liblsan'],
};

const ONE_CHECK_OFF = /^-fno-sanitize=(.*,)?(?!address|thread|memory|leak|unsigned-|implicit-|cfi|fuzzer)\w/;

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
  if (language !== 'c' && language !== 'c++') return true;
  const on = sanitizersOn(argv.join(' '));
  const later = argv.slice(argv.findLastIndex((word) => word.startsWith('-fsanitize=')) + 1);
  // UBSan is a group, and a project may take single checks out of it.
  const isThinned = detectors.includes('undefined') && later.some((word) => ONE_CHECK_OFF.test(word));
  return detectors.every((detector) => on.has(detector)) && !isThinned && !blindingFlag(argv);
}

function isLinkedWith({ type, artifacts: [path] }: ProjectTarget, detectors: Detector[]): boolean {
  if (type !== 'executable' || !path || !isFile(path)) return true;
  const bytes = readFileSync(path);
  return detectors.every((name) => RUNTIME_MARKS[name]?.some((mark) => bytes.includes(mark)) ?? true);
}

/** The part of a build that some targets are made of. */
export interface Used {
  targets: ProjectTarget[];
  compilations: Compilation[];
}

export async function usedBy(build: BuildModel, names: string[]): Promise<Used> {
  const targets = withDependencies(await build.targets(), names);
  const used = new Set(targets.map(({ name }) => name));
  const compilations = (await build.commands()).filter(({ target }) => target === undefined || used.has(target));
  return { targets, compilations };
}

/**
 * The targets that the sanitizers did not reach. Having asked for the flags is no evidence, so this reads the commands
 * that the build system generated and the programs themselves.
 */
export function uninstrumented({ targets, compilations }: Used, detectors: Detector[]): string[] {
  if (detectors.includes('valgrind')) return [];
  const lacking = compilations.filter(({ command }) => !isCompiledWith(command, detectors));
  const unlinked = targets.filter((target) => !isLinkedWith(target, detectors));
  return [
    ...new Set([
      ...lacking.map(({ target, command }) => target ?? basename(command.file)),
      ...unlinked.map(({ name }) => name),
    ]),
  ];
}

/** A runtime that is linked in names these too, so only their absence is sure. */
export const mayStartThreads = ({ targets }: Used): boolean =>
  targets.some(({ artifacts }) =>
    artifacts.filter(isFile).some((path) => STARTS_THREADS.test(readFileSync(path, 'latin1'))),
  );
