import { readFileSync } from 'node:fs';
import type { Limit } from '../plugin/process.ts';
import { entriesOf } from '../util/store.ts';
import { platform } from './platform.ts';

const SAMPLE_MS = 40;
export const MAX_PROCESSES = 512;
export const canWatchTrees: boolean = platform === 'linux';

// Shared by all watches, so that each process on the machine is read once.
let parents = new Map<number, number>();

function statusField(pid: number, field: RegExp): number {
  try {
    return Number(field.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))?.[1] ?? 0);
  } catch {
    return 0;
  }
}

function refreshParents(): void {
  const pids = entriesOf('/proc').map(Number).filter(Boolean);
  parents = new Map(pids.map((pid) => [pid, parents.get(pid) ?? statusField(pid, /^PPid:\s*(\d+)/m)]));
}

function growTree(members: Set<number>): void {
  for (const pid of members) if (!parents.has(pid)) members.delete(pid);
  for (let size = -1; size !== members.size; ) {
    size = members.size;
    for (const [pid, parent] of parents) if (members.has(parent)) members.add(pid);
  }
}

/**
 * Samples a process tree's resident size and head count. Unlike an address-space limit this suits sanitizers,
 * valgrind and emulators, and the cause of death is known. The returned function ends what is left of the tree.
 */
export function watchTree(root: number, memoryMb: number, exceeded: (limit: Limit) => void): () => void {
  const members = new Set([root]);
  const timer = setInterval(() => {
    refreshParents();
    growTree(members);
    if (members.size > MAX_PROCESSES) return exceeded('processes');
    let residentKb = 0;
    for (const pid of members) residentKb += statusField(pid, /^VmRSS:\s*(\d+)/m);
    if (residentKb > memoryMb * 1024) exceeded('memory');
  }, SAMPLE_MS);
  return () => {
    clearInterval(timer);
    members.delete(root);
    for (const pid of members) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {}
    }
  };
}
