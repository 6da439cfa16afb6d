import { dirname, isAbsolute, resolve } from 'node:path';
import { isInside } from '../../util/paths.ts';
import { statOf } from '../../util/signature.ts';
import type { Command } from './runner.ts';

/** The guest has its own. */
const SYSTEM_PATH = /^\/((usr|bin|sbin|lib\w*|etc|dev|proc|sys|run)(\/.*)?|tmp|var|)$/;

export interface Mount {
  path: string;
  /** What is shown at `path`, where that is not the folder itself. */
  source?: string;
  writable: boolean;
}

/** For a source file its folder, since the headers beside it are needed too. */
function foldersNamedBy({ argv, cwd }: Command): string[] {
  return argv.slice(1).flatMap((word) => {
    const named = word.replace(/^(-[IL]|-i[a-z]+|--?[\w-]+=)/, '');
    const path = resolve(cwd, named);
    const stats = named && (isAbsolute(named) || named.startsWith('..')) ? statOf(path) : undefined;
    if (!stats) return [];
    return stats.isDirectory() || SYSTEM_PATH.test(dirname(path)) ? [path] : [dirname(path)];
  });
}

/** The least that a command needs. A tool may write in `ownFolders`; a program under test only where it is told. */
export function mountsFor(command: Command, ownFolders: string[]): Mount[] {
  const { confine, cwd } = command;
  const usable = (paths: string[]) => [...new Set(paths)].filter((path) => !SYSTEM_PATH.test(path) && statOf(path));
  const writable = usable((confine ?? command.walled)?.writable ?? ownFolders);
  const readable = usable([cwd, ...(confine ? (confine.readable ?? []) : foldersNamedBy(command))]);
  const copies = (command.views ?? []).flatMap((view) =>
    'copy' in view && !SYSTEM_PATH.test(view.path) ? [view] : [],
  );
  const isCovered = (path: string) =>
    [...writable, ...copies.map((view) => view.path), ...readable.filter((other) => other !== path)].some((folder) =>
      isInside(path, folder),
    );
  return [
    ...readable.filter((path) => !isCovered(path)).map((path) => ({ path, writable: false })),
    ...copies.flatMap(({ path, copy, leftOut }) => [
      { path, source: copy, writable: true },
      ...leftOut.filter((part) => !writable.includes(part)).map((part) => ({ path: part, writable: false })),
    ]),
    ...writable.map((path) => ({ path, writable: true })),
  ];
}
