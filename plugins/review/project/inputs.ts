import type { Context } from 'ce-kit/plugin';
import type { IncludeGraph, Includes, Unit } from 'ce-kit/toolchain';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isPackaged } from '../analyzers/identity.ts';
import { preprocess } from '../lines/preprocessed.ts';
import type { Job } from './job.ts';

/** What decides the text that an analysis is given. */
export interface Inputs {
  /** Real paths. An analyzer may take other `#if` branches than the compiler, so those of every branch are here. */
  files: string[];
  /** False when the preprocessor did not finish, so that nothing may be kept. */
  isKnown: boolean;
  /** The hash of the preprocessed code, where links or `__has_include` let the same files make another program. */
  text?: string;
}

/** `top` is the checkout, or the copy of it that `unit` is in. */
export async function inputsOf(
  ctx: Context<unknown>,
  graph: IncludeGraph,
  { compiler, steps }: Job,
  unit: Unit,
  includes: Includes,
  top: string,
): Promise<Inputs> {
  const views = await Promise.all(steps.flatMap(({ ready }) => ready?.viewOf?.(unit) ?? []));
  const reaches = [unit, ...views].map((one) => graph.reachOf(one));
  const unforeseen = includes.files.filter((file) => !isPackaged(file) && !reaches[0]?.files.has(file));
  const probes = [...reaches, ...unforeseen.map((file) => graph.reachOf({ ...unit, file }))].some(
    ({ probed }) => probed,
  );
  // A link above the checkout only says where that is.
  const isLinked = includes.links?.some((link) => !isPackaged(link) && !isInside(top, realPathOf(link)));
  const files = [...new Set([...includes.files, ...reaches.flatMap((reach) => [...reach.files])])];
  const isKnown = !includes.failure && includes.missing.length === 0;
  if (!isKnown || !(probes || isLinked)) return { files, isKnown };
  const text = (await preprocess(ctx, compiler, unit, top))?.hash;
  return { files, isKnown: text !== undefined, text };
}
