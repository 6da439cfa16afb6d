import { defineTool, READS, z } from 'ce-kit/plugin';
import { counted } from '../../../src/util/wording.ts';
import { unknownLanguage } from '../compiler-choice.ts';
import { isLocalLanguage, languageArgument, spelledLanguage } from '../languages.ts';
import { type Library, localLibraries, withVersions } from '../libraries.ts';
import { type ExplorerContext, withInstance } from '../options.ts';
import { remoteLanguages, remoteLibraries, unlessDown } from '../remote/catalogue.ts';
import { leanOf, matcher, narrow, narrowingArguments, narrowingFields } from './narrow.ts';

export const listLibraries = defineTool({
  name: 'list_libraries',
  description: "Libraries for compile: pkg-config's, the config's and a configured Compiler Explorer's.",
  annotations: withInstance(READS),
  positional: ['match'],
  inputSchema: z.object({ language: languageArgument, ...narrowingArguments }),
  resultSchema: z.object({
    libraries: z.array(
      z.object({
        id: z.string(),
        name: z.string(),
        remote: z.boolean().optional().describe("For the instance's compilers"),
        description: z.string().optional(),
        versions: z.array(z.object({ id: z.string(), version: z.string() })).optional(),
      }),
    ),
    ...narrowingFields,
  }),
  async run(input, ctx: ExplorerContext) {
    const language = spelledLanguage(input.language ?? 'c++');
    if (!isLocalLanguage(language) && !(await remoteLanguages(ctx)).some(({ id }) => id === language))
      throw await unknownLanguage(ctx, language);
    const [local, remote] = await Promise.all([
      language === 'c' || language === 'c++' ? localLibraries(ctx) : [],
      unlessDown(ctx, remoteLibraries(ctx, language)),
    ]);
    const all: Library[] = [...local, ...remote.map((one) => ({ ...one, remote: true }))];
    const matches = matcher(input.match);
    // Asking pkg-config for every version is slow, so it is done only when a version is sought.
    const known = /(^|\W)\d/.test(input.match ?? '') ? await withVersions(ctx, all) : all;
    const found = known.filter(({ id, name, versions }) => matches([id, name, ...versions.map((one) => one.version)]));
    const { items, fields } = narrow(found, input, 'match');
    const libraries = fields.leanMode
      ? items.map(leanOf)
      : (await withVersions(ctx, items)).map((library) => ({
          ...library,
          versions: library.versions.map(({ id, version }) => ({ id, version })),
        }));
    return {
      summary: `${counted(found.length, 'library', 'libraries')} for ${language}.`,
      result: { libraries, ...fields },
    };
  },
  render({ libraries, leanMode, hint = '' }, terminal) {
    const rows = libraries.map(({ id, name, remote, versions = [] }) => [
      ...[id, name, remote ? 'remote' : 'installed'],
      versions.map(({ version }) => version).join(', '),
    ]);
    const header = ['id', 'name', 'where', leanMode ? '' : 'versions'];
    return rows.length > 0 ? `${terminal.table([header, ...rows])}\n${hint}` : '';
  },
});
