import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import tar from 'tar-stream';
import { isFailure, messageOf, toolFailure } from '../plugin/failure.ts';
import { MAX_BUNDLE_BYTES, MAX_BUNDLE_FILES } from './bundle-format.ts';

export const refusal = (reason: string): Error =>
  toolFailure(
    'INVALID_INPUT',
    `The bundle is refused: ${reason}. Nothing was imported.`,
    'Ask its sender to export it again.',
  );

/** An ordinary .tar.gz, so that someone without ce-kit can unpack it. */
export async function writeArchive(path: string, files: ReadonlyMap<string, Uint8Array>): Promise<void> {
  const pack = tar.pack();
  for (const [name, content] of files)
    pack.entry({ name, mode: name === 'repeat.sh' ? 0o755 : 0o644 }, Buffer.from(content));
  pack.finalize();
  await pipeline(pack, createGzip(), createWriteStream(path, { flags: 'wx' }));
}

const staysInside = (name: string): boolean => name.split('/').every((part) => !/^\.{0,2}$|[\\:\0]/.test(part));

/** Reads it into memory, writing nothing. Links, repeated names and paths that lead outside are refused. */
export async function readArchive(path: string): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  const extract = tar.extract();
  const collect = async () => {
    let bytes = 0;
    for await (const entry of extract) {
      const { name, type, size = 0 } = entry.header;
      bytes += size;
      if (type !== 'file') throw refusal(`${JSON.stringify(name)} is not a plain file`);
      if (!staysInside(name)) throw refusal(`the path ${JSON.stringify(name)} leads outside it`);
      if (files.has(name)) throw refusal(`it holds ${name} twice`);
      if (bytes > MAX_BUNDLE_BYTES || files.size >= MAX_BUNDLE_FILES)
        throw refusal('it is over the limit of 1 GB or 500,000 files');
      const chunks: Buffer[] = [];
      for await (const chunk of entry) chunks.push(chunk as Buffer);
      files.set(name, Buffer.concat(chunks));
    }
  };
  const outcomes = await Promise.allSettled([collect(), pipeline(createReadStream(path), createGunzip(), extract)]);
  const failure: unknown = outcomes.find((outcome) => outcome.status === 'rejected')?.reason;
  if (failure)
    throw isFailure(failure) ? failure : refusal(`it is damaged, or is not a .tar.gz (${messageOf(failure)})`);
  return files;
}
