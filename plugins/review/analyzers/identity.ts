import type { Binary } from 'ce-kit/plugin';
import type { Compiler, Language } from 'ce-kit/toolchain';
import { statOf } from '../../../src/util/signature.ts';

export const isPackaged = (path: string): boolean => /^\/usr\/(bin|include|lib\w*)\//.test(path);

/** A package manager gives a file the same size and time on every machine, so a CI cache still matches. */
export function stampOf(path: string): string {
  const stats = statOf(path);
  return `${stats?.size}:${stats?.mtimeMs}`;
}

export const binaryIdentity = ({ realPath, version, identity }: Binary): unknown =>
  isPackaged(realPath) ? [realPath, version, stampOf(realPath)] : identity;

export function compilerIdentity({ drivers, parts = [], target }: Compiler, language: Language): unknown {
  const driver = drivers[language];
  return [driver && binaryIdentity(driver.binary), driver?.args, target, parts.map(stampOf)];
}
