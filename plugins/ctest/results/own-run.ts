import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { isFile } from '../../../src/util/signature.ts';
import { dashboardOf, type RecordedRun, readRun } from './run.ts';

/** The folder's Test.xml, if it bears this mark. It is read from a copy, which no other ctest can replace meanwhile. */
export async function ownRun(ctx: Context<unknown>, buildDir: string, mark: string): Promise<RecordedRun | undefined> {
  const { path } = dashboardOf(buildDir);
  if (!isFile(path)) return undefined;
  const copy = join(ctx.scratch('results'), 'Test.xml');
  copyFileSync(path, copy);
  const run = await readRun(copy);
  return run.facts.buildName === mark ? { ...run, original: path } : undefined;
}
