import { splitInstruction } from 'ce-kit/toolchain';
import { amd64 } from './amd64.ts';
import { aarch64, arm32 } from './arm.ts';
import { llvm } from './llvm.ts';
import { riscv64 } from './riscv64.ts';
import { type InstructionSet, readTable } from './table.ts';

export const INSTRUCTION_SETS = new Map<string, InstructionSet>(
  Object.entries({ amd64, aarch64, arm32, riscv64, llvm }),
);

const tables = new Map<InstructionSet, Map<string, string>>();

export function tableOf(set: InstructionSet): Map<string, string> {
  const table = tables.get(set) ?? readTable(set.text, set.placeholders);
  tables.set(set, table);
  return table;
}

/** What an instruction does, in either syntax, with what its prefix and its spelling add. */
export function describeInstruction(set: InstructionSet, instruction: string) {
  const table = tableOf(set);
  const { mnemonic } = splitInstruction(instruction);
  const spellings: [string, string?][] = [[mnemonic], ...(set.respell?.(mnemonic) ?? [])];
  const [name, note] = spellings.find(([spelling]) => table.has(spelling)) ?? [];
  if (!name) return undefined;
  const first = instruction.toLowerCase().split(/[\s;]/, 1)[0] ?? '';
  const prefix = first !== mnemonic && table.has(first) ? `${first}: ${table.get(first)}` : undefined;
  const isAvx = set === amd64 && mnemonic.startsWith('v');
  return {
    mnemonic: isAvx ? `v${name}` : name,
    description: [table.get(name), note, prefix].filter(Boolean).join(' '),
  };
}
