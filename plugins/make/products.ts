import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { basename } from 'node:path';

export const OBJECT = /\.(o|obj|lo)$/;
export const LIBRARY = /\.(a|so(\.\d+)*|dylib)$/;
/** Made beside an object or a library, and of no use without it. */
const BYPRODUCT = /\.(la|lai|gch|gcda|gcno|trs)$|^(config\.(status|cache)|\.(built|done)|.*[-.]stamp|stamp-[^.]*)$/;
/** ELF, Mach-O, an archive, and LLVM bitcode. */
const MAGIC = ['7f454c46', 'cffaedfe', 'cafebabe', '213c6172', '213c7468', '4243c0de'];

export const stemOf = (path: string): string => basename(path).replace(/\..*/s, '');

export function isBinary(path: string): boolean {
  const head = Buffer.alloc(4);
  const descriptor = openSync(path, 'r');
  try {
    readSync(descriptor, head, 0, head.length, 0);
  } finally {
    closeSync(descriptor);
  }
  return MAGIC.includes(head.toString('hex'));
}

/** The members of a GNU, BSD or thin archive. */
export function membersOf(bytes: Buffer): { name: string; size: number }[] {
  const magic = bytes.toString('latin1', 0, 8);
  const isThin = magic === '!<thin>\n';
  if (!isThin && magic !== '!<arch>\n') return [];
  const members: { name: string; size: number }[] = [];
  let longNames = '';
  for (let at = 8; at + 60 <= bytes.length; ) {
    const label = bytes.toString('utf8', at, at + 16).trimEnd();
    const size = Number(bytes.toString('latin1', at + 48, at + 58));
    if (!Number.isSafeInteger(size) || size < 0) break;
    at += 60;
    const isTable = /^\/(\/|SYM64\/)?$/.test(label);
    const inlineLength = Number(/^#1\/(\d+)$/.exec(label)?.[1] ?? 0);
    const offset = /^\/(\d+)/.exec(label)?.[1];
    if (label === '//') longNames = bytes.toString('latin1', at, at + size);
    const long = offset && Buffer.from(longNames.slice(Number(offset)).split('\n', 1)[0] ?? '', 'latin1').toString();
    const name = long ?? (inlineLength ? bytes.toString('utf8', at, at + inlineLength).split('\0', 1)[0] : label);
    if (!isTable && name && !name.startsWith('__.SYMDEF'))
      members.push({ name: basename(name), size: size - inlineLength });
    if (isTable || !isThin) at += size + (size % 2);
  }
  return members;
}

/**
 * Whether a file of the checkout is left from a build of these sources, and so must stay out of a copy. `prebuilt` is a
 * binary that may be a gift or a test's input. `stems` are those of the project's sources.
 */
export function kindOf(path: string, isExecutable: boolean, stems: Set<string>): 'stale' | 'prebuilt' | 'source' {
  const name = basename(path);
  // Automake puts a target's name before an object's.
  const isOurs = (file: string) =>
    [stemOf(file), stemOf(file).replace(/^[^-]*-|^lib/, '')].some((stem) => stems.has(stem));
  if (BYPRODUCT.test(name)) return 'stale';
  if (name.endsWith('.d'))
    return isOurs(name) && /^[^\n]*\.l?o\b[^\n]*:/.test(readFileSync(path, 'latin1')) ? 'stale' : 'source';
  if (OBJECT.test(name) && isOurs(name) && (name.endsWith('.lo') || isBinary(path))) return 'stale';
  if (!(isExecutable || OBJECT.test(name) || LIBRARY.test(name)) || !isBinary(path)) return 'source';
  if (isOurs(name)) return 'stale';
  const bytes = readFileSync(path);
  if (membersOf(bytes).some((member) => isOurs(member.name))) return 'stale';
  // Its symbol table names the files that it was compiled from.
  const named = bytes.toString('latin1').matchAll(/[\0/]([\w.+-]{1,80})\.(?:c|cc|cpp|cxx)(?=\0)/g);
  return [...named].some(([, stem = '']) => stems.has(stem)) ? 'stale' : 'prebuilt';
}
