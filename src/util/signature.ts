import { createHash } from 'node:crypto';
import { type Stats, statSync } from 'node:fs';

export type Signatures = Record<string, string>;

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const isFile = (path: string): boolean => statOf(path)?.isFile() ?? false;
export const isFolder = (path: string): boolean => statOf(path)?.isDirectory() ?? false;

/** Changes when a file is written, replaced, created or removed, or when a folder gains or loses an entry. */
export const signatureOf = (path: string): string => signatureFrom(statOf(path));

export function signatureFrom(stats: Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : 'absent';
}

export function signaturesOf(paths: Iterable<string>): Signatures {
  return Object.fromEntries([...paths].map((path) => [path, signatureOf(path)]));
}

export function isUnchanged(signatures: Signatures): boolean {
  for (const path in signatures) if (signatureOf(path) !== signatures[path]) return false;
  return true;
}

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

/** A short key for any JSON value. */
export const keyOf = (value: unknown): string => sha256(JSON.stringify(value)).slice(0, 32);
