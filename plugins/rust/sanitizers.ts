import type { Compiler, SanitizerSupport } from 'ce-kit/toolchain';

export const isNightly = ({ name }: Compiler): boolean => /-(nightly|dev)/.test(name);

const withBug = (body: string) => `fn main() {\n    let bug = std::env::args().count() - 1;\n    ${body}\n}\n`;

/**
 * The thread and memory sanitizers are left out. They need a standard library that is built with them too, and with the
 * one that ships they report faults in correct programs.
 */
export const sanitizerSupport: SanitizerSupport = {
  sanitizers: {
    address: ['-Zsanitizer=address', '-Cforce-frame-pointers=yes'],
    leak: ['-Zsanitizer=leak', '-Cforce-frame-pointers=yes'],
  },
  hasSanitizers: isNightly,
  sanitizerInstall: () =>
    'Rust has the address and leak sanitizers, on a nightly toolchain only: rustup toolchain install nightly',
  planted: {
    language: 'rust',
    programs: {
      address: {
        kind: 'heap-buffer-overflow',
        source: withBug('unsafe { vec![1u8; 8].as_mut_ptr().add(7 + bug).write_volatile(2) }'),
      },
      leak: {
        kind: 'memory-leak',
        source: withBug('for _ in 0..9 * bug { std::mem::forget(std::hint::black_box(vec![1u8; 64])) }'),
      },
    },
  },
};
