import { defineTool, didYouMean, pageArguments, pageFields, pageOf, READS, toolFailure, z } from 'ce-kit/plugin';
import { projectArguments } from 'ce-kit/toolchain';
import { unlessEmpty } from '../../src/util/collections.ts';
import { text, texts, toggle } from '../../src/util/optional-fields.ts';
import { displayPath } from '../../src/util/paths.ts';
import { matcherOf } from '../../src/util/patterns.ts';
import { counted } from '../../src/util/wording.ts';
import { openModel } from './open.ts';

const LIBRARIES = ['STATIC', 'SHARED', 'MODULE', 'OBJECT', 'INTERFACE', 'UNKNOWN'].map((kind) => `${kind}_LIBRARY`);
const TYPES = ['EXECUTABLE', ...LIBRARIES, 'UTILITY'];

/** "library" and "static" are understood too. */
function typesMeant(word: string): string[] {
  const types = TYPES.filter((type) => type.includes(word.toUpperCase()));
  if (types.length > 0) return types;
  const fix = `${didYouMean(word, TYPES)}The types are: ${TYPES.join(', ')}.`;
  throw toolFailure('INVALID_INPUT', `"${word}" is not a type of target.`, fix);
}

export const listTargets = defineTool({
  name: 'list_targets',
  description: 'List CMake targets. Names match by text, glob or /regex/.',
  annotations: READS,
  positional: ['name'],
  inputSchema: z.object({
    ...projectArguments,
    type: texts,
    name: text,
    project: text,
    directory: text,
    ...pageArguments(100),
  }),
  resultSchema: z.object({
    ...pageFields,
    configuration: z.string(),
    targets: z.array(
      z.object({
        name: z.string(),
        type: z.string(),
        imported: toggle,
        project: z.string(),
        directory: z.string(),
        artifacts: texts,
        sourceCount: z.int(),
        languages: texts,
      }),
    ),
  }),
  async run(input, ctx) {
    const model = await openModel(ctx, input);
    const types = input.type?.length ? input.type.flatMap(typesMeant) : undefined;
    const [isName, isProject, isDirectory] = [
      matcherOf(input.name),
      matcherOf(input.project),
      matcherOf(input.directory),
    ];
    const matching = model
      .targets()
      .filter(({ name, project, raw }) => isName(name) && isProject(project) && isDirectory(raw.paths.source))
      .filter(({ type, raw }) => (types?.includes(type) ?? true) && (!raw.imported || input.name));
    const { items, ...page } = pageOf(matching, input);
    const targets = items.map(({ name, type, project, artifacts, sources, raw }) => ({
      name,
      type,
      imported: raw.imported,
      project,
      directory: raw.paths.source,
      artifacts:
        type === 'OBJECT_LIBRARY' ? undefined : unlessEmpty(artifacts.map((path) => displayPath(path, model.buildDir))),
      sourceCount: sources.length,
      languages: unlessEmpty([...new Set(raw.compileGroups?.map(({ language }) => language))]),
    }));
    return {
      summary: `${counted(page.total, 'target')}.`,
      result: { ...page, configuration: model.configuration.name, targets },
    };
  },
});
