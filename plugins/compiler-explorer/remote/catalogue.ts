import { join } from 'node:path';
import { isFailure, z } from 'ce-kit/plugin';
import { once } from '../../../src/util/once.ts';
import { keyOf } from '../../../src/util/signature.ts';
import { loadState, saveState } from '../../../src/util/store.ts';
import { remoteLanguage, spelledLanguage } from '../languages.ts';
import type { ExplorerContext } from '../options.ts';
import { instanceUrl, request, shaped, WAITS_FOR_TRUST, waitsForTrust } from './client.ts';

/** As long as Compiler Explorer itself lets its lists be kept. */
const FRESH_MS = 600_000;

// Older instances lack some fields, and give null or a number for others.
const text = z.string().catch('');
const texts = z.array(z.string()).catch([]);
const flag = z.boolean().catch(false);

const compilerSchema = z.object({
  id: z.string(),
  name: text,
  lang: text,
  compilerType: text,
  semver: text,
  instructionSet: text,
  releaseTrack: text,
  supportsExecute: flag,
  supportsBinary: flag,
  group: text,
  alias: texts,
});
const languageSchema = z.object({ id: z.string(), name: text, extensions: texts, defaultCompiler: text });
const librarySchema = z.object({
  id: z.string(),
  name: text,
  description: text,
  versions: z.array(z.object({ id: z.string(), version: text, alias: texts })).catch([]),
});

export type RemoteCompiler = z.output<typeof compilerSchema>;

/** A list of the instance's, kept on disk. An old copy stands in while the instance is down. */
function listAt<Entry>(ctx: ExplorerContext, path: string, schema: z.ZodType<Entry>): Promise<Entry[]> {
  return once(ctx, path, async () => {
    const url = instanceUrl(ctx);
    if (waitsForTrust(ctx)) ctx.noteLimitation(WAITS_FOR_TRUST);
    if (!url) return [];
    const file = join(ctx.stateDir(), `${keyOf([url, path])}.json`);
    const kept = loadState<{ at: number; entries: Entry[] }>(file);
    if (kept && Math.abs(Date.now() - kept.at) < FRESH_MS) return kept.entries;
    try {
      const entries = shaped(z.array(schema), await request(ctx, path));
      saveState(file, { at: Date.now(), entries });
      return entries;
    } catch (error) {
      if (!kept || ctx.signal.aborted || !isFailure(error)) throw error;
      ctx.noteLimitation(`The instance's list is from ${new Date(kept.at).toISOString()}. ${error.message}`);
      return kept.entries;
    }
  });
}

const fieldsOf = ({ shape }: z.ZodObject): string => `?fields=${Object.keys(shape).join(',')}`;

export async function remoteCompilers(ctx: ExplorerContext): Promise<RemoteCompiler[]> {
  const all = await listAt(ctx, `/api/compilers${fieldsOf(compilerSchema)}`, compilerSchema);
  return all.map((compiler) => ({ ...compiler, lang: spelledLanguage(compiler.lang) }));
}

export async function remoteLanguages(ctx: ExplorerContext) {
  const all = await listAt(ctx, `/api/languages${fieldsOf(languageSchema)}`, languageSchema);
  return all.map((language) => ({ ...language, id: spelledLanguage(language.id) }));
}

export const remoteLibraries = (ctx: ExplorerContext, language: string) =>
  listAt(ctx, `/api/libraries/${encodeURIComponent(remoteLanguage(language))}`, librarySchema);

/** For a list, whose local part is worth having even when the instance is down. */
export async function unlessDown<Entry>(ctx: ExplorerContext, entries: Promise<Entry[]>): Promise<Entry[]> {
  try {
    return await entries;
  } catch (error) {
    if (ctx.signal.aborted || !isFailure(error)) throw error;
    ctx.noteLimitation(`Only what is installed here is listed. ${error.message}`);
    return [];
  }
}
