import { z } from 'ce-kit/plugin';
import { shellWords } from '../../../src/util/shell-words.ts';
import { isObject } from '../../../src/util/text.ts';
import { DEFAULT_FILTERS, filtersSchema } from '../compile/schema.ts';
import { spelledLanguage } from '../languages.ts';
import { librariesArgument } from '../libraries.ts';

const paneSchema = z.object({
  compiler: z.string(),
  options: z.string(),
  libraries: librariesArgument.unwrap(),
  filters: filtersSchema.optional().describe('Those that differ from the defaults'),
  execute: z.boolean().optional(),
  args: z.array(z.string()).optional(),
  stdin: z.string().optional(),
});

export const sessionSchema = z.object({
  language: z.string(),
  source: z.string(),
  filename: z.string().optional(),
  compilers: z.array(paneSchema).describe('Each, with the language and source, is an input for compile'),
});

type Pane = z.output<typeof paneSchema>;
type Session = z.output<typeof sessionSchema>;
type Saved = Record<string, unknown>;

// An instance keeps whatever was posted to it, so any field may be missing or of another type.
const objectsIn = (value: unknown): Saved[] => (Array.isArray(value) ? value.filter(isObject) : []);
const firstText = (...values: unknown[]): string =>
  String(values.find((value) => typeof value === 'string' || typeof value === 'number') ?? '');

function paneOf(saved: Saved, libs: unknown = saved.libs): Pane {
  const filters = isObject(saved.filters) ? saved.filters : {};
  const changed = Object.entries(DEFAULT_FILTERS)
    .filter(([name, usual]) => filters[name] === !usual)
    .map(([name, usual]) => [name, !usual]);
  return {
    compiler: firstText(saved.compiler, saved.compilerId, saved.id),
    options: firstText(saved.options),
    // The browser, the REST API and the MCP endpoint each spell a library their own way.
    libraries: objectsIn(libs).map((library) => ({
      id: firstText(library.id, library.name),
      version: firstText(library.ver, library.version) || undefined,
    })),
    filters: changed.length > 0 ? Object.fromEntries(changed) : undefined,
    execute: filters.execute === true || undefined,
  };
}

function argumentsOf(saved: unknown): string[] | undefined {
  if (Array.isArray(saved)) return saved.map((word) => firstText(word));
  if (typeof saved !== 'string' || !saved.trim()) return undefined;
  try {
    return shellWords(saved, 'arguments');
  } catch {
    return saved.trim().split(/\s+/);
  }
}

const executorOf = (saved: Saved): Pane => ({
  ...paneOf(isObject(saved.compiler) ? saved.compiler : saved),
  execute: true,
  args: argumentsOf(saved.arguments ?? saved.execArgs),
  stdin: firstText(saved.stdin, saved.execStdin) || undefined,
});

function panesOf({ compilers, executors, conformanceview: view }: Saved): Pane[] {
  return [
    ...objectsIn(compilers).map((saved) => paneOf(saved)),
    ...objectsIn(executors).map(executorOf),
    ...(isObject(view) ? objectsIn(view.compilers).map((saved) => paneOf(saved, view.libs)) : []),
  ];
}

function componentsOf(layout: Saved, depth = 0): Saved[] {
  const inner = depth < 100 ? objectsIn(layout.content).flatMap((item) => componentsOf(item, depth + 1)) : [];
  return isObject(layout.componentState) ? [{ ...layout.componentState, pane: layout.componentName }, ...inner] : inner;
}

/** A window layout in the form that the API uses. Each pane names the editor or the tree that it shows. */
function fromLayout(layout: Saved): Saved {
  const components = componentsOf(layout);
  const named = (pane: string) => components.filter((component) => component.pane === pane);
  const attached = (key: string, id: unknown) => ({
    compilers: named('compiler').filter((pane) => pane[key] === id),
    executors: named('executor').filter((pane) => pane[key] === id),
  });
  return {
    sessions: named('codeEditor').map((editor) => ({
      ...editor,
      ...attached('source', editor.id),
      conformanceview: named('conformance').find(({ editorid }) => editorid === editor.id),
    })),
    trees: named('tree').map((tree) => ({ ...tree, ...attached('tree', tree.id) })),
  };
}

/** One session for each editor, and for each file of a project. A project's compilers go with its main source. */
export function sessionsOf(state: unknown): Session[] {
  const given = isObject(state) && isObject(state.config) ? state.config : state;
  if (!isObject(given)) return [];
  const { sessions, trees } = given.sessions ? given : fromLayout(given);
  const sessionOf = (saved: Saved): Session => ({
    language: spelledLanguage(firstText(saved.language, saved.lang, saved.langId, 'c++')),
    source: firstText(saved.source, saved.content),
    filename: firstText(saved.filename) || undefined,
    compilers: panesOf(saved),
  });
  const editors = new Map(objectsIn(sessions).map((saved) => [saved, sessionOf(saved)]));
  const all = [...editors.values()];
  for (const tree of objectsIn(trees)) {
    const files = objectsIn(tree.files).map((file) => {
      const open = [...editors].find(([{ id }]) => id !== undefined && id === file.editorId)?.[1];
      if (open) open.filename ??= firstText(file.filename) || undefined;
      const session = open ?? sessionOf(file);
      if (!open) all.push(session);
      return { session, isMain: file.isMainSource === true };
    });
    const language = spelledLanguage(firstText(tree.compilerLanguageId, 'c++'));
    const sources = files.filter(({ session }) => session.language === language);
    (sources.find(({ isMain }) => isMain) ?? sources[0] ?? files[0])?.session.compilers.push(...panesOf(tree));
  }
  return all;
}
