import { randomUUID } from 'node:crypto';
import { closeSync, mkdirSync, mkdtempSync, openSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, toolFailure } from '../plugin/failure.ts';
import { realPathOf } from '../util/paths.ts';
import { removeQuietly } from '../util/store.ts';
import { Reaper } from './reaper.ts';

function writing<Value>(operation: () => Value): Value {
  try {
    return operation();
  } catch (error) {
    throw toolFailure(
      'TOOL_FAILED',
      `Cannot write to the scratch folder: ${messageOf(error)}`,
      'Free some space, or point TMPDIR at a writable folder.',
    );
  }
}

/** One host's scratch space, which its reaper removes. */
export class Workspace {
  readonly root = writing(() => realPathOf(mkdtempSync(join(tmpdir(), 'ce-kit-'))));
  readonly reaper = new Reaper(this.root);

  makeFolder(name: string): string {
    const folder = join(this.root, name);
    writing(() => mkdirSync(folder, { recursive: true, mode: 0o700 }));
    return folder;
  }

  /** A program can reopen /dev/stdin on a file, but not on one of Node's pipes. */
  openAsFile(content: string | Uint8Array): { descriptor: number; close(): void } {
    const path = join(this.root, `stdin-${randomUUID()}`);
    writing(() => writeFileSync(path, content));
    const descriptor = openSync(path, 'r');
    return {
      descriptor,
      close() {
        closeSync(descriptor);
        removeQuietly(path);
      },
    };
  }
}
