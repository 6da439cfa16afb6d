import { platform } from './platform.ts';

// biome-ignore format: a table
const X64 = {
  open: 2, stat: 4, lstat: 6, ioctl: 16, access: 21, setitimer: 38, socket: 41, connect: 42, bind: 49, execve: 59,
  truncate: 76, chdir: 80, rename: 82, mkdir: 83, rmdir: 84, creat: 85, link: 86, unlink: 87, symlink: 88, chmod: 90,
  statfs: 137, prctl: 157, timer_settime: 223, openat: 257, mkdirat: 258, newfstatat: 262, unlinkat: 263, renameat: 264,
  linkat: 265, symlinkat: 266, fchmodat: 268, faccessat: 269, process_vm_readv: 310, renameat2: 316, seccomp: 317,
  statx: 332, io_uring_setup: 425, pidfd_open: 434, faccessat2: 439,
};
export type CallName = keyof typeof X64;

// biome-ignore format: a table
const ARM64 = {
  ioctl: 29, mkdirat: 34, unlinkat: 35, symlinkat: 36, linkat: 37, renameat: 38, statfs: 43, truncate: 45, faccessat: 48,
  chdir: 49, fchmodat: 53, openat: 56, newfstatat: 79, setitimer: 103, timer_settime: 110, prctl: 167, socket: 198,
  bind: 200, connect: 203, execve: 221, process_vm_readv: 270, renameat2: 276, seccomp: 277, statx: 291,
  io_uring_setup: 425, pidfd_open: 434, faccessat2: 439,
};

interface Architecture {
  /** Its AUDIT_ARCH value. */
  id: number;
  numbers: Partial<Record<CallName, number>>;
  /** The calls with which its 32-bit programs get a socket. */
  narrowSockets: number[];
}

const ARCHITECTURES: Record<string, Architecture> = {
  x64: { id: 0xc000003e, numbers: X64, narrowSockets: [102, 359, 425] },
  arm64: { id: 0xc00000b7, numbers: ARM64, narrowSockets: [281, 425] },
};

/** Linux's numbers on this processor, where they are known. */
export const systemCalls: Architecture | undefined = platform === 'linux' ? ARCHITECTURES[process.arch] : undefined;

/** One instruction of a seccomp filter: its code, how many to skip if true and if false, and its operand. */
export type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

export const loadNumber: Instruction = [0x20, 0, 0, 0];
export const loadArchitecture: Instruction = [0x20, 0, 0, 4];
export const loadArgument = (index: number): Instruction => [0x20, 0, 0, 16 + 8 * index];
export const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
export const NOTIFY: Instruction = [0x06, 0, 0, 0x7fc00000];
const DENY: Instruction = [0x06, 0, 0, 0x00050001];
/** Takes out the bit that makes an x86-64 call an x32 one. */
const withoutX32: Instruction = [0x54, 0, 0, 0xbfffffff];

export const ifEqual = (value: number, ...then: Instruction[]): Instruction[] => [
  [0x15, 0, then.length, value],
  ...then,
];
export const ifAnyBit = (bits: number, ...then: Instruction[]): Instruction[] => [
  [0x45, 0, then.length, bits],
  ...then,
];

export function assemble(instructions: Instruction[]): Buffer {
  const bytes = Buffer.alloc(instructions.length * 8);
  for (const [index, [code, ifTrue, ifFalse, operand]] of instructions.entries()) {
    bytes.set([code, 0, ifTrue, ifFalse], index * 8);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}

/** A filter under which no socket can be made. */
export function socketFilter(): Buffer | undefined {
  if (!systemCalls) return undefined;
  const { id, numbers, narrowSockets } = systemCalls;
  const denying = (calls: (number | undefined)[]) => [
    loadNumber,
    withoutX32,
    ...calls.flatMap((call) => (call === undefined ? [] : ifEqual(call, DENY))),
    ALLOW,
  ];
  return assemble([
    loadArchitecture,
    ...ifEqual(id, ...denying([numbers.socket, numbers.io_uring_setup])),
    ...denying(narrowSockets),
  ]);
}
