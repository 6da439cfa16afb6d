import { basename } from 'node:path';
import { type HostInfo, toolFailure } from 'ce-kit/plugin';
import type { Unit } from 'ce-kit/toolchain';

/** Any option's name and then @, short of a macro or path that only holds one, such as -Iopenssl@3. */
const ATTACHED = /^(?!-[DUILlF][^@])-[\w+-]+=?@/;

/**
 * A driver hands an option's attached value, and the source's bare name, to the compiler proper as words of their own.
 * One that starts with @ is read there as a file of options, which no guard has seen. Throws UNSAFE_FLAG.
 */
export function checkHiddenResponseFiles(host: HostInfo, { file, flags }: Pick<Unit, 'file' | 'flags'>): void {
  const word = basename(file).startsWith('@') ? basename(file) : flags.find((flag) => ATTACHED.test(flag));
  if (word === undefined || host.allowUnsafeFlags) return;
  throw toolFailure(
    'UNSAFE_FLAG',
    `The compiler would read ${word} as a file of options, which cannot be checked.`,
    'Use a name that does not start with @.',
  );
}
