import { defineTool, READS, z } from 'ce-kit/plugin';
import { EXTENSIONS, LANGUAGES, REGISTRY } from 'ce-kit/toolchain';
import { counted } from '../../../src/util/wording.ts';
import { isLocalLanguage } from '../languages.ts';
import { type ExplorerContext, withInstance } from '../options.ts';
import { remoteCompilers, remoteLanguages, unlessDown } from '../remote/catalogue.ts';

const NAMES = { c: 'C', 'c++': 'C++', rust: 'Rust', 'llvm-ir': 'LLVM IR' };

export const listLanguages = defineTool({
  name: 'list_languages',
  description: 'The languages that compile takes, each with its default compiler.',
  annotations: withInstance(READS),
  inputSchema: z.object({}),
  resultSchema: z.object({
    languages: z.array(
      z.object({
        id: z.string(),
        name: z.string(),
        extensions: z.array(z.string()),
        defaultCompiler: z.string().optional().describe('A remote one is used only when a call names it'),
        compilerCount: z.int(),
        remote: z.boolean().optional().describe('Only the instance compiles it'),
      }),
    ),
    total: z.int(),
  }),
  async run(_, ctx: ExplorerContext) {
    const registry = await ctx.use(REGISTRY);
    const [installed, remote, offered] = await Promise.all([
      registry.installed(),
      unlessDown(ctx, remoteCompilers(ctx)),
      unlessDown(ctx, remoteLanguages(ctx)),
    ]);
    const remoteCount = (id: string) => remote.filter(({ lang }) => lang === id).length;
    const own = await Promise.all(
      LANGUAGES.map(async (id) => {
        const count = installed.filter(({ drivers }) => drivers[id]).length;
        const fallback = offered.find((language) => language.id === id)?.defaultCompiler || undefined;
        return {
          ...{ id, name: NAMES[id], extensions: EXTENSIONS[id] },
          defaultCompiler: count > 0 ? (await registry.select(undefined, id)).id : fallback,
          compilerCount: count + remoteCount(id),
          remote: (count === 0 && remoteCount(id) > 0) || undefined,
        };
      }),
    );
    const others = offered
      .map((language) => ({ ...language, compilerCount: remoteCount(language.id), remote: true }))
      .filter(({ id, compilerCount }) => compilerCount > 0 && !isLocalLanguage(id));
    const languages = [...own, ...others];
    const usable = languages.filter(({ compilerCount }) => compilerCount > 0).length;
    return {
      summary: `${counted(usable, 'language')} with a compiler.`,
      result: { languages, total: languages.length },
    };
  },
});
