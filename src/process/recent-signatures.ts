import { type Signatures, signatureOf } from '../util/signature.ts';

const seen = new Map<string, string>();

/** Forgets what was seen, so that each file is looked at again. */
export const forgetRecentSignatures = (): void => seen.clear();

/** A program file's signature, read once in a turn of the event loop however many proofs rest on it. */
export function recentSignatureOf(path: string): string {
  if (seen.size === 0) setImmediate(forgetRecentSignatures);
  const signature = seen.get(path) ?? signatureOf(path);
  seen.set(path, signature);
  return signature;
}

export const recentSignaturesOf = (paths: string[]): Signatures =>
  Object.fromEntries(paths.map((path) => [path, recentSignatureOf(path)]));

export function looksUnchanged(signatures: Signatures): boolean {
  for (const path in signatures) if (recentSignatureOf(path) !== signatures[path]) return false;
  return true;
}
