import { readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { addTo } from '../../src/util/collections.ts';
import { isFile } from '../../src/util/signature.ts';

/** In the order that GNU make tries them. */
export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const MOST_FILES = 64;

/** What the text of a Makefile shows. Nothing is expanded, since that can run commands. */
export interface Outline {
  /** Each target's prerequisites. */
  rules: Map<string, string[]>;
  defaultGoal?: string;
  /** Those that are set outside any condition. */
  variables: Map<string, string>;
  /** The Makefile and what it includes. */
  files: string[];
  /** It names a path above its own folder. */
  climbs: boolean;
}

const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

function addRule(outline: Outline, line: string): void {
  const [, targets = '', rest = ''] = /^([^:=]+)::?([^;=]*)(;|$)/.exec(line) ?? [];
  for (const target of wordsOf(targets)) {
    if (!/^\.|%/.test(target)) outline.defaultGoal ??= target;
    if (!outline.rules.has(target)) outline.rules.set(target, []);
    for (const word of wordsOf(rest)) addTo(outline.rules, target, word);
  }
}

/** Adds a text to an outline. `include` is called for each included name, in its place. */
export function parseMakefile(text: string, outline: Outline, include: (name: string) => void): void {
  let depth = 0;
  let isDefining = false;
  outline.climbs ||= /(?<![.\w])\.\.(?![.\w])/.test(text.replace(/^#.*/gm, ''));
  for (const written of text.replace(/\\\r?\n/g, ' ').split('\n')) {
    const line = written.startsWith('\t') ? '' : written.replace(/#.*/s, '').trim();
    const [first = '', ...rest] = wordsOf(line);
    const [, name, value = ''] = /^(?:override |export )*([.\w]+)\s*:{0,2}=(.*)$/s.exec(line) ?? [];
    if (isDefining || first === 'define') isDefining = first !== 'endef';
    else if (/^ifn?(eq|def)\b/.test(first)) depth++;
    else if (first === 'endif') depth = Math.max(0, depth - 1);
    else if (/^[-s]?include$/.test(first)) for (const word of rest) include(word);
    else if (!name) addRule(outline, line);
    else if (depth === 0) outline.variables.set(name, value.trim());
  }
}

export const emptyOutline = (): Outline => ({ rules: new Map(), variables: new Map(), files: [], climbs: false });

/** The first of `names` that `folder` has. The outline is empty where it has none. */
export function readMakefile(folder: string, names = MAKEFILES): Outline {
  const outline = emptyOutline();
  function read(path: string): void {
    if (!isFile(path) || outline.files.includes(path) || outline.files.length >= MOST_FILES) return;
    outline.files.push(path);
    parseMakefile(readFileSync(path, 'utf8'), outline, (name) => read(resolve(folder, name)));
  }
  read(names.map((name) => resolve(folder, name)).find(isFile) ?? join(folder, 'Makefile'));
  outline.defaultGoal = outline.variables.get('.DEFAULT_GOAL') ?? outline.defaultGoal;
  return outline;
}

/** Whether the Makefile beside a file makes it from other files. Only plain variables are followed. */
export function hasRuleFor(path: string): boolean {
  const { rules, variables } = readMakefile(dirname(path));
  const once = (text: string) =>
    text.replace(/\$[({](\w+)[)}]/g, (whole, name: string) => variables.get(name) ?? whole);
  return [...rules].some(
    ([target, needs]) => needs.length > 0 && wordsOf(once(once(once(target)))).includes(basename(path)),
  );
}
