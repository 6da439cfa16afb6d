import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isInside } from '../../src/util/paths.ts';
import { canonicalPath } from '../../src/util/same-path.ts';
import { sha256, signatureFrom } from '../../src/util/signature.ts';
import { removeQuietly } from '../../src/util/store.ts';
import { SOURCE } from './calls.ts';
import { hasRuleFor } from './makefile.ts';
import { kindOf, stemOf } from './products.ts';
import type { Shims } from './shims.ts';
import { type Entry, listSources, type Sources } from './tree.ts';

export const MAKEFILE = /^((GNU)?[Mm]akefile(\..*)?|Makerules|.*\.(mk|mak|make))$/;
const DESCRIPTION = /^(configure|.*\.(am|ac|m4|h\.in))$/;
const SCRIPT = /\.(sh|bash)$/;
const CODE = /\.(h|hh|hpp|hxx|inc|def)$/;
const LONG_AGO_S = 1000;

/** What was copied, by relative path. */
export type Manifest = Record<
  string,
  { signature: string; kind: 'stale' | 'prebuilt' | 'source' | 'link'; hash?: string }
>;
type File = Extract<Entry, { kind: 'file' }>;

export const isPrebuilt = (copy: string): boolean =>
  lstatSync(copy, { throwIfNoEntry: false })?.mtimeMs === LONG_AGO_S * 1000;

/** Removes a path of the copy, unless a link would lead the removal out of it. */
export function removeFrom(tree: string, path: string): void {
  if (path !== tree && isInside(canonicalPath(dirname(path)), tree)) removeQuietly(path);
}

/** Keeps a copy of the sources up to date, without what earlier builds left among them. */
export class Mirror {
  readonly #sources: Sources;
  readonly #shims: Shims;
  readonly #named: Set<string>;

  /** `descriptions` are relative paths of more files that say how the project is built. */
  constructor(sources: Sources, shims: Shims, descriptions: string[]) {
    this.#sources = sources;
    this.#shims = shims;
    this.#named = new Set(descriptions);
  }

  describesBuild = (name: string): boolean =>
    this.#named.has(name) || MAKEFILE.test(basename(name)) || DESCRIPTION.test(basename(name));

  /** A command that names the checkout by its path would build there. */
  moved(text: string): string {
    const { root, tree, lender = root } = this.#sources;
    const checkout = new RegExp(`(?<=^|[\\s="':,(]|-[IL])${lender.replace(/[^\w/]/g, '\\$&')}(?![\\w.-])`, 'g');
    return text.includes(lender) ? text.replace(checkout, () => tree) : text;
  }

  #rewritten(bytes: Buffer): Buffer {
    const encoding = Buffer.from(bytes.toString()).equals(bytes) ? 'utf8' : 'latin1';
    const text = this.moved(bytes.toString(encoding));
    return Buffer.from(
      text.startsWith('#!') ? this.#shims.redirect(text) : this.#shims.redirectInMakefile(text),
      encoding,
    );
  }

  #copy(name: string, { path, stats }: File, kind: string, keepsTime: boolean): void {
    const copy = join(this.#sources.tree, name);
    removeQuietly(copy);
    if (kind === 'stale') return;
    if (kind === 'source' && (this.describesBuild(name) || SCRIPT.test(name)))
      writeFileSync(copy, this.#rewritten(readFileSync(path)));
    else copyFileSync(path, copy, constants.COPYFILE_FICLONE);
    chmodSync(copy, stats.mode | 0o200);
    // Make builds a prebuilt file again if it has a rule for it. Among the others, order says what is to be generated.
    if (kind === 'prebuilt') utimesSync(copy, LONG_AGO_S, LONG_AGO_S);
    else if (keepsTime) utimesSync(copy, stats.atimeMs / 1000, Math.min(stats.mtimeMs, Date.now()) / 1000);
  }

  /** Whether the change is one that make and the recorded calls cannot follow, so that the build must start again. */
  #syncFile(manifest: Manifest, name: string, file: File, stems: Set<string>, isFresh: boolean): boolean {
    const known = manifest[name];
    const signature = signatureFrom(file.stats);
    if (known?.signature === signature) return false;
    const looks = kindOf(file.path, (file.stats.mode & 0o111) !== 0, stems);
    // A stripped file does not name its sources, and a rule further up may be content that it exists.
    const kind = looks === 'prebuilt' && hasRuleFor(file.path) ? 'stale' : looks;
    const isTracked = kind === 'source' && (this.describesBuild(name) || SOURCE.test(name) || CODE.test(name));
    const hash = isTracked ? `${file.stats.mode}:${sha256(readFileSync(file.path))}` : undefined;
    manifest[name] = { signature, kind, hash };
    // What the owner's own build leaves in the checkout must not displace what this one made.
    const copy = join(this.#sources.tree, name);
    const isOwnersOutput = kind !== 'source' && existsSync(copy) && !isPrebuilt(copy);
    if ((hash && hash === known?.hash) || isOwnersOutput) return false;
    this.#copy(name, file, kind, isFresh);
    return kind === 'source' && this.describesBuild(name);
  }

  /** Changes `manifest` to match. Gives whether the build must start again. With `only`, no other file is copied. */
  sync(manifest: Manifest, only?: Set<string>): boolean {
    const { tree } = this.#sources;
    const isFresh = Object.keys(manifest).length === 0;
    const entries = listSources(this.#sources);
    const stems = new Set([...entries.keys()].filter((name) => SOURCE.test(name)).map(stemOf));
    let startsAgain = false;
    for (const [name, { kind, hash }] of only ? [] : Object.entries(manifest)) {
      if (entries.has(name) && entries.get(name)?.kind !== 'folder') continue;
      delete manifest[name];
      if (kind !== 'stale') removeFrom(tree, join(tree, name));
      // Its object would live on in an archive, or be matched by a wildcard.
      startsAgain ||= hash !== undefined;
    }
    for (const [name, entry] of entries) {
      const copy = join(tree, name);
      if (entry.kind === 'folder') {
        if (lstatSync(copy, { throwIfNoEntry: false })?.isDirectory()) continue;
        removeQuietly(copy);
        mkdirSync(copy, { recursive: true });
      } else if (only && !only.has(name)) continue;
      else if (entry.kind === 'file')
        startsAgain = this.#syncFile(manifest, name, entry, stems, isFresh) || startsAgain;
      else if (manifest[name]?.signature !== entry.to) {
        startsAgain ||= manifest[name] !== undefined;
        manifest[name] = { signature: entry.to, kind: 'link' };
        removeQuietly(copy);
        symlinkSync(entry.to, copy);
      }
    }
    return startsAgain && !isFresh;
  }
}
