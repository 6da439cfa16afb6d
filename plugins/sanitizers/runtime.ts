import type { Context } from 'ce-kit/plugin';
import { type Compiler, DETECTORS, type Detection, type Detector, type Language } from 'ce-kit/toolchain';
import type { Topic } from './topics.ts';
import { findUninitialised } from './trust.ts';

export const SANITIZERS = ['address', 'undefined', 'thread', 'leak', 'memory'] as const;
export type Chosen = (typeof SANITIZERS)[number];

/** A file or a project, as far as choosing detectors goes. */
export interface Sanitizable {
  compiler: Compiler;
  /** The caller named the compiler, so no other may stand in. */
  isNamed: boolean;
  language: Language;
  mayMisleadMsan: boolean;
  /** Of a project, this is known once it has been built. */
  makesThreads(): boolean;
  detect(compiler: Compiler, detectors: Detector[], leaks: boolean): Promise<Detection>;
}

/** The subject's own compiler, unless the detectors fail there and work on another. */
async function compilerFor(ctx: Context<unknown>, subject: Sanitizable, detectors: Detector[]): Promise<Compiler> {
  const { compiler, isNamed, language } = subject;
  const detection = await ctx.use(DETECTORS);
  if (isNamed || !(await detection.failedProof(compiler, detectors))) return compiler;
  for (const other of await detection.compilersFor(language, detectors))
    if (!(await detection.failedProof(other, detectors))) return other;
  return compiler;
}

/** ASan includes the leak check. Where that is broken, as under a debugger, the rest still runs. */
async function memoryErrors(ctx: Context<unknown>, subject: Sanitizable, chosen: Chosen[]): Promise<Topic[]> {
  const detectors = (['address', 'undefined'] as const).filter((name) => chosen.includes(name));
  if (detectors.length === 0) return [];
  const compiler = await compilerFor(ctx, subject, detectors);
  const hasAddress = chosen.includes('address');
  const detection = await ctx.use(DETECTORS);
  const broken = hasAddress ? await detection.failedProof(compiler, ['leak']) : undefined;
  const topics: Topic[] = [{ checks: [await subject.detect(compiler, detectors, hasAddress && !broken)] }];
  if (!broken) return topics;
  const { detail: reason, fix } = broken;
  const leak: Detection = {
    detector: 'leak',
    compiler: compiler.id,
    outcome: 'unavailable',
    reason,
    fix,
    findings: [],
  };
  return [...topics, { checks: [leak], optional: !chosen.includes('leak') }];
}

async function alone(ctx: Context<unknown>, subject: Sanitizable, detector: Detector): Promise<Topic[]> {
  const compiler = await compilerFor(ctx, subject, [detector]);
  return [{ checks: [await subject.detect(compiler, [detector], detector === 'leak')] }];
}

async function uninitialised(ctx: Context<unknown>, subject: Sanitizable): Promise<Topic[]> {
  const compiler = await compilerFor(ctx, subject, ['memory']);
  const detection = await ctx.use(DETECTORS);
  const msan = (await detection.failedProof(compiler, ['memory']))
    ? undefined
    : subject.detect(compiler, ['memory'], false);
  const valgrind = () => subject.detect(subject.compiler, ['valgrind'], false);
  return [{ checks: await findUninitialised(await msan, subject.mayMisleadMsan, valgrind) }];
}

/** Runs the chosen sanitizers in as few builds as they can share. */
async function runChosen(ctx: Context<unknown>, subject: Sanitizable, chosen: Chosen[]): Promise<Topic[]> {
  const topics = await Promise.all([
    memoryErrors(ctx, subject, chosen),
    chosen.includes('leak') && !chosen.includes('address') ? alone(ctx, subject, 'leak') : [],
    chosen.includes('thread') ? alone(ctx, subject, 'thread') : [],
    chosen.includes('memory') ? uninitialised(ctx, subject) : [],
  ]);
  return topics.flat();
}

/** Runs the `chosen` sanitizers, or else the `usual` ones, with the thread sanitizer where there are threads. */
export async function runSanitizers(
  ctx: Context<unknown>,
  subject: Sanitizable,
  chosen: Chosen[] | undefined,
  usual: Chosen[] = ['address', 'undefined'],
): Promise<Topic[]> {
  const first = chosen ?? (subject.makesThreads() ? [...usual, 'thread' as const] : usual);
  const topics = await runChosen(ctx, subject, first);
  if (first.includes('thread') || !subject.makesThreads()) return topics;
  if (!chosen) return [...topics, ...(await runChosen(ctx, subject, ['thread']))];
  ctx.noteLimitation('The program makes threads, and the thread sanitizer was not among those chosen.');
  return topics;
}
