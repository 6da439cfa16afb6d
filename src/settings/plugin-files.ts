import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isFile, isFolder } from '../util/signature.ts';
import { entriesOf } from '../util/store.ts';

const IMPORTED = /\b(?:from|import|require)[\s(]*['"]([^'"\n]+)['"]/g;
/** A name that is worked out while the code runs. */
const COMPUTED = /\b(?:import|require)\s*\(\s*(?!['"][^'"\n]*['"]\s*[,)])\S/;
const ENDINGS = ['', '.js', '.cjs', '.json', '/index.js'];
const MOST_FILES = 2000;

export function filesUnder(path: string): string[] {
  if (!isFolder(path)) return [path];
  return entriesOf(path)
    .filter((name) => name !== 'node_modules' && name !== '.git')
    .sort()
    .flatMap((name) => filesUnder(join(path, name)));
}

/** As `require` would, since it takes a name without its ending. */
function fileMeant(importer: string, name: string): string {
  const path = join(dirname(importer), name);
  return ENDINGS.map((ending) => path + ending).find(isFile) ?? path;
}

/** What else a file may load: a package that it names, or with no name, whatever it works out at run time. */
export type Beyond = (importer: string, name?: string) => string[];

/** These files and all that they import by relative path, each with its bytes if it is there. */
export function withImports(files: string[], beyond: Beyond = () => []): Map<string, Buffer | undefined> {
  const found = new Map<string, Buffer | undefined>();
  const pending = [...files];
  for (const path of pending) {
    if (found.has(path)) continue;
    const bytes = isFile(path) ? readFileSync(path) : undefined;
    const text = bytes?.toString() ?? '';
    const looksFurther = found.size < MOST_FILES;
    found.set(path, bytes);
    for (const [, name = ''] of text.matchAll(IMPORTED))
      pending.push(...(/^\.{1,2}\//.test(name) ? [fileMeant(path, name)] : looksFurther ? beyond(path, name) : []));
    if (looksFurther && COMPUTED.test(text)) pending.push(...beyond(path));
  }
  return found;
}
