import { posix } from 'node:path';
import type { Binary } from '../../plugin/process.ts';
import { keyOf } from '../../util/signature.ts';
import type { Runner } from './runner.ts';

/** Prints the inode, the size and time, and the path of each program. `true`, since some folders may not exist. */
export const LIST_PROGRAMS = [
  'sh',
  '-c',
  String.raw`find -L /usr/local/bin /usr/bin -maxdepth 1 -type f -perm -u+x -printf '%i\t%s:%T@\t%p\n'; true`,
];

/** Another Linux system, which lends the programs that this machine lacks. */
export interface Guest extends Runner {
  /** Changes with its contents, where that can be known without looking inside. */
  edition(): Promise<string | undefined>;
}

/**
 * A guest's programs, under paths such as /@docker/usr/bin/clang. Plugins pass these around like any other path,
 * and a command that names one runs in the guest.
 */
export class GuestPrograms {
  readonly prefix: string;
  readonly identity: string;
  readonly #binaries = new Map<string, Binary>();

  constructor(runner: string, listing: string) {
    this.prefix = `/@${runner}`;
    this.identity = keyOf([runner, listing]);
    const firstPaths = new Map<string, string>();
    for (const line of listing.split('\n').sort()) {
      const [inode = '', stamp, inside] = line.split('\t');
      if (!inside) continue;
      const path = this.prefix + inside;
      const realPath = firstPaths.get(inode) ?? path;
      firstPaths.set(inode, realPath);
      this.#binaries.set(path, {
        name: posix.basename(path),
        path,
        realPath,
        identity: keyOf([this.identity, stamp, inode]),
        runner,
      });
    }
  }

  at(path: string): Binary | undefined {
    return this.#binaries.get(path.replaceAll('\\', '/'));
  }

  matching(name: RegExp): string[] {
    return [...this.#binaries.values()].filter((binary) => name.test(binary.name)).map(({ path }) => path);
  }
}
