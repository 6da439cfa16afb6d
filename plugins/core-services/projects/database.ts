import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { toolFailure } from 'ce-kit/plugin';
import type { CompileDatabase, DatabaseEntry, DatabasePlace } from 'ce-kit/toolchain';
import { detached, fileMemo, type Watch } from '../../../src/util/file-memo.ts';
import { PathIndex } from '../../../src/util/same-path.ts';
import { isFile, isFolder } from '../../../src/util/signature.ts';
import { decodeText, isObject, parseJson, utf16Order } from '../../../src/util/text.ts';
import { commandOf, directoryOf, fileOf, isInnerCall, type Precompiled } from './entries.ts';
import { ListSplitter } from './json-items.ts';

const PIECE_BYTES = 1024 ** 2;

const damaged = (path: string, how: string) =>
  toolFailure('INVALID_INPUT', `${path} ${how}.`, 'Have the build write it again, or wait until it has.');

function parseEntry(bytes: Buffer, path: string, offset: number): DatabaseEntry {
  const entry = parseJson(bytes.toString(), `The entry at byte ${offset} of ${path}`);
  const {
    file,
    directory = '.',
    command,
    arguments: words,
  } = isObject(entry) ? entry : ({} as Record<string, unknown>);
  const hasWords = Array.isArray(words) && words.every((word) => typeof word === 'string');
  if (typeof file !== 'string' || typeof directory !== 'string' || !(words ? hasWords : typeof command === 'string'))
    throw damaged(path, `has an entry at byte ${offset} without "file" and "command" or "arguments"`);
  return entry as DatabaseEntry;
}

/** Gives the whole text only if it had to be decoded, since the offsets then do not count the file's bytes. */
async function scan(path: string, visit: (entry: DatabaseEntry, offset: number, length: number) => void) {
  const splitter = new ListSplitter();
  const onItem = (bytes: Buffer, offset: number) => visit(parseEntry(bytes, path, offset), offset, bytes.length);
  const piece = Buffer.allocUnsafe(PIECE_BYTES);
  let decoded: Buffer | undefined;
  const handle = await open(path);
  try {
    while (!decoded) {
      const { bytesRead } = await handle.read(piece);
      if (bytesRead === 0) break;
      const bytes = piece.subarray(0, bytesRead);
      if (splitter.state === 'before' && utf16Order(bytes)) decoded = Buffer.from(decodeText(readFileSync(path)));
      splitter.push(decoded ?? bytes, onItem);
    }
  } finally {
    await handle.close();
  }
  if (splitter.state === 'inside') throw damaged(path, 'is cut off');
  if (splitter.state !== 'closed') throw damaged(path, 'is not a list of compile commands');
  return decoded;
}

function readBytes(path: string, { offset, length }: DatabasePlace): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const bytes = Buffer.alloc(length);
    readSync(descriptor, bytes, 0, length, offset);
    return bytes;
  } finally {
    closeSync(descriptor);
  }
}

function groupOf(pattern: RegExp, text: string): string | undefined {
  const found = pattern.exec(text)?.[1];
  return found && detached(found);
}

async function indexDatabase(path: string, watch: Watch): Promise<CompileDatabase> {
  const places: DatabasePlace[] = [];
  const innerCalls: DatabasePlace[] = [];
  const byFile = new PathIndex<DatabasePlace>();
  const precompiled: Precompiled = new Map();
  const folders = new Map<string, boolean>();
  const exists = (folder: string) => {
    if (!folders.has(folder)) folders.set(folder, isFolder(folder));
    if (!folders.get(folder)) watch(folder);
    return folders.get(folder) === true;
  };
  const add = (place: DatabasePlace) => {
    places.push(place);
    byFile.add(place.file, place);
  };
  const decoded = await scan(path, (entry, offset, length) => {
    const line = entry.arguments?.join(' ') ?? entry.command ?? '';
    const object = typeof entry.output === 'string' ? entry.output : line.slice(line.lastIndexOf(' -o '));
    const place = {
      file: fileOf(entry, path, exists),
      target: groupOf(/CMakeFiles[\\/]([^\\/]+)\.dir[\\/]/, object),
      configuration: groupOf(/CMAKE_INTDIR=\\?"([^"\\]+)/, line),
      offset,
      length,
    };
    if (isInnerCall(entry.arguments ?? line.split(' ', 2))) return void innerCalls.push(place);
    add(place);
    const made = /^(?: -o )?(.+?\.[gp]ch)(?: |$)/.exec(object)?.[1];
    if (made) precompiled.set(resolve(directoryOf(entry, path), made), place.file);
  });
  // One that is all there is of a file stays, so that the answer can say why it is of no use.
  for (const place of innerCalls) if (byFile.get(place.file).length === 0) add(place);
  const entryAt = (place: DatabasePlace) =>
    parseEntry(
      decoded?.subarray(place.offset, place.offset + place.length) ?? readBytes(path, place),
      path,
      place.offset,
    );
  return {
    path,
    places,
    placesOf: (file) => byFile.get(file),
    entryAt,
    commandAt: (place) => commandOf(entryAt(place), place.file, path, precompiled),
  };
}

const memo = fileMemo<Promise<CompileDatabase | undefined>>(8);

export function openDatabase(path: string, outerWatch?: Watch): Promise<CompileDatabase | undefined> {
  const load = async (watch: Watch) => {
    watch(path);
    return isFile(path) ? indexDatabase(path, watch) : undefined;
  };
  return memo(path, load, outerWatch);
}
