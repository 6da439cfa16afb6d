import type { Llvm, PassStep, Subject, Timeline } from 'ce-kit/toolchain';
import { type Dump, parseDumps } from './dumps.ts';
import { llvmOptions } from './options.ts';

const tidy = (llvm: Llvm, { text }: Dump): string =>
  llvm
    .withoutNumbering(text.replace(/^(# End machine code for function .*)[\s\S]*/m, '$1\n'))
    .trim()
    .concat('\n');

/** Pairs each dump before a pass with the one after it. A loop pass prints just its loop. */
export function stepsOfDumps(llvm: Llvm, dumps: Dump[]): PassStep[] {
  return dumps.flatMap((after, index) => {
    const before = dumps[index - 1];
    if (after.when !== 'after' || before?.when !== 'before' || before.pass !== after.pass) return [];
    const [first, second] = [tidy(llvm, before), tidy(llvm, after)];
    const isLoop = /^; (Preheader|Loop):/.test(first);
    const entersMachineCode = after.machine && !/^bb\.\d/m.test(first);
    return {
      pass: after.argument ?? after.pass,
      form: after.machine ? 'machine-ir' : 'llvm-ir',
      part: isLoop ? 'loop' : undefined,
      before: entersMachineCode ? '' : first,
      after: second.trim() === '' ? '' : second,
    };
  });
}

export async function timeline(llvm: Llvm, subject: Subject, symbol: string): Promise<Timeline> {
  const printing = llvmOptions('-print-before-all', '-print-after-all', `-filter-print-funcs=${symbol}`);
  // Values that have names are not renumbered by every change above them.
  const { process } = await subject.compile('asm', ['-g0', '-w', '-fno-discard-value-names', ...printing]);
  const steps = stepsOfDumps(llvm, parseDumps(process.stderr));
  return { steps, emitted: steps.some(({ form }) => form === 'machine-ir') };
}
