import { basename, join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { realPathOf } from '../../src/util/paths.ts';
import { keyOf } from '../../src/util/signature.ts';

const USUAL_PROFILES = new Map([
  ['debug', 'dev'],
  ['dev', 'dev'],
  ['release', 'release'],
]);

/** Cargo's name for a configuration. Any but the usual ones is a profile of the project's own. */
export const profileOf = (configuration = 'dev'): string =>
  USUAL_PROFILES.get(configuration.toLowerCase()) ?? configuration;

/** Nothing for the default, which for tests is a profile of their own. */
export function profileArguments(configuration: string | undefined): string[] {
  const profile = profileOf(configuration);
  return profile === 'dev' ? [] : [`--profile=${profile}`];
}

/** A kept target folder outside the checkout. Cargo itself keeps the profiles apart in it. */
export const sideFolderOf = (ctx: Context<unknown>, sourceDir: string, label: string): string =>
  join(realPathOf(ctx.stateDir()), 'variants', `${basename(sourceDir)}-${label}-${keyOf(sourceDir).slice(0, 8)}`);
