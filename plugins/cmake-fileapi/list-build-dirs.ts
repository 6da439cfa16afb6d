import { join } from 'node:path';
import { defineTool, messageOf, READS, z } from 'ce-kit/plugin';
import { type BuildFolder, DATABASE_NAME, PROJECT_FINDER } from 'ce-kit/toolchain';
import { unlessEmpty } from '../../src/util/collections.ts';
import { text, texts, toggle } from '../../src/util/optional-fields.ts';
import { isFile } from '../../src/util/signature.ts';
import { counted } from '../../src/util/wording.ts';
import { buildFactsOf } from './model/cache.ts';
import { findReply, freshnessOf, noReply, stalenessOf } from './model/reply.ts';

const buildDirSchema = z.object({
  buildDir: z.string(),
  sourceDir: text,
  generator: text,
  buildType: text,
  configurations: texts,
  reply: z.boolean(),
  stale: toggle,
  failed: toggle,
  changedInputs: texts,
  compileDatabase: z.boolean(),
  ctest: z.boolean(),
  note: text,
});

const CONFIGURE_FIX = 'Configure the project (ce-kit build_project), or give buildDir.';

function stateOf({ buildDir, buildSystem }: BuildFolder, isCMake: boolean) {
  if (!buildSystem) return { reply: false, note: `It is not configured. ${CONFIGURE_FIX}` };
  try {
    const reply = findReply(buildDir)?.has('codemodel') ?? false;
    const { failed, changedInputs, movedFrom } = freshnessOf(buildDir);
    const lack = isCMake && !reply ? noReply(buildDir) : undefined;
    return {
      reply,
      failed,
      stale: failed || Boolean(movedFrom) || (changedInputs && changedInputs.length > 0),
      changedInputs: unlessEmpty(changedInputs),
      note: lack ? `${lack.message} ${lack.fix}` : stalenessOf(buildDir),
    };
  } catch (error) {
    return { reply: false, note: messageOf(error) };
  }
}

function describe(folder: BuildFolder): z.output<typeof buildDirSchema> {
  const { buildDir } = folder;
  const { sourceDir, generator, buildType, configurations } = buildFactsOf(buildDir);
  return {
    buildDir,
    sourceDir,
    generator,
    buildType,
    configurations: unlessEmpty(configurations),
    compileDatabase: isFile(join(buildDir, DATABASE_NAME)),
    ctest: isFile(join(buildDir, 'CTestTestfile.cmake')),
    ...stateOf(folder, Boolean(generator)),
  };
}

export const listBuildDirs = defineTool({
  name: 'list_build_dirs',
  description: "List the project's build folders, what each holds, and whether it is stale or failed.",
  annotations: READS,
  inputSchema: z.object({}),
  resultSchema: z.object({ buildDirs: z.array(buildDirSchema) }),
  async run(_, ctx) {
    const buildDirs = (await ctx.use(PROJECT_FINDER)).buildFolders().map(describe);
    const stale = buildDirs.filter((found) => found.stale).length;
    return {
      summary:
        buildDirs.length === 0
          ? `No build folder was found near ${ctx.host.cwd}. ${CONFIGURE_FIX}`
          : `${counted(buildDirs.length, 'build folder')}${stale > 0 ? `, ${stale} stale or failed` : ''}.`,
      result: { buildDirs },
    };
  },
  render: ({ buildDirs }, { bold, yellow }) =>
    buildDirs
      .map(({ buildDir, sourceDir, generator, buildType, configurations, reply, compileDatabase, ctest, note }) => {
        const made = [generator, buildType, configurations?.join('/'), sourceDir && `from ${sourceDir}`];
        const holds = [reply && 'File API reply', compileDatabase && 'compile database', ctest && 'tests'];
        const lines = [...[made, holds].map((facts) => facts.filter(Boolean).join(', ')), note && yellow(note)];
        return [bold(buildDir), ...lines.filter(Boolean)].join('\n  ');
      })
      .join('\n'),
});
