import { defineTool, READS, z } from 'ce-kit/plugin';
import { projectArguments } from 'ce-kit/toolchain';
import { tally } from '../../src/util/collections.ts';
import { text } from '../../src/util/optional-fields.ts';
import { counted } from '../../src/util/wording.ts';
import { modelsOf } from './model/model.ts';
import { openModel } from './open.ts';

export const getProjectSummary = defineTool({
  name: 'get_project_summary',
  description: 'A CMake build at a glance: version, generator, configurations, projects, targets by type.',
  annotations: READS,
  inputSchema: z.object(projectArguments),
  resultSchema: z.object({
    buildDir: z.string(),
    sourceDir: z.string(),
    cmake: z.object({ version: z.string(), generator: z.string() }),
    configuration: z.string(),
    configurations: z.array(z.string()),
    projects: z.array(z.object({ name: z.string(), parent: text, directory: text, targets: z.int() })),
    directoryCount: z.int(),
    targetsByType: z.record(z.string(), z.int()),
  }),
  async run(input, ctx) {
    const model = await openModel(ctx, input);
    const { version, generator } = model.reply.index.cmake;
    const { name, projects, directories } = model.configuration;
    const targets = model.targets().filter(({ raw }) => !raw.imported);
    return {
      summary: `${projects[0]?.name} has ${counted(targets.length, 'target')}, configured by CMake ${version.string} for ${generator.name}.`,
      result: {
        buildDir: model.reply.buildDir,
        sourceDir: model.sourceDir,
        cmake: { version: version.string, generator: generator.name },
        configuration: name,
        configurations: modelsOf(model.reply).map(({ configuration }) => configuration.name),
        projects: projects.map((project) => ({
          name: project.name,
          parent: projects[project.parentIndex ?? -1]?.name,
          directory: directories[project.directoryIndexes[0] ?? -1]?.source,
          targets: project.targetIndexes?.length ?? 0,
        })),
        directoryCount: directories.length,
        targetsByType: tally(targets, ({ type }) => type),
      },
    };
  },
});
