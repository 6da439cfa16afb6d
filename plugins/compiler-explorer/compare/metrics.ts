import { z } from 'ce-kit/plugin';
import { type AsmFunction, splitInstruction } from 'ce-kit/toolchain';

export const metricsSchema = z.object({
  bytes: z.int().optional(),
  instructions: z.int(),
  calls: z.int().optional().describe('Direct tail calls too'),
  branches: z.int().optional(),
  stackBytes: z.int().optional().describe('How far it moves the stack pointer, without alloca or the return address'),
  vectorBits: z.int().optional().describe('The widest vector; 0 for scalar code'),
  scalableVectors: z.boolean().optional().describe('SVE or RVV, whose width the processor decides'),
});
export type Metrics = z.output<typeof metricsSchema>;

interface Instruction {
  mnemonic: string;
  operands: string;
}

interface Rules {
  call: RegExp;
  jump: RegExp;
  /** What the call itself put on the stack. */
  returnAddress: number;
  pushed(instruction: Instruction): number;
  vectorBits(instruction: Instruction): number;
  scalable?: RegExp;
}

const numberIn = (pattern: RegExp, text: string): number => Number(pattern.exec(text)?.[1] ?? 0);

/** Scalar floating point lives in the same registers, and is cleared, copied and negated with vector instructions. */
function x86VectorBits({ mnemonic, operands }: Instruction): number {
  const width = [512, 256, 128].find((_, index) => operands.includes(`${'zyx'[index]}mm`)) ?? 0;
  if (width !== 128) return width;
  const name = mnemonic.replace(/^v/, '');
  const isScalar = !name.startsWith('p') && /s[sdh]$|s[sdh]2|2s[sdh]|^mov[dq]$/.test(name);
  const isHousekeeping = /^(pxor|(xor|andn?|or)p[sd])$/.test(name) || (/^mov/.test(name) && !/[[(]/.test(operands));
  return isScalar || isHousekeeping ? 0 : 128;
}

const x86 = (word: number): Rules => ({
  call: /^call/,
  jump: /^(j|loop)/,
  returnAddress: word,
  pushed({ mnemonic, operands }) {
    if (mnemonic.startsWith('push')) return word;
    const amount = numberIn(/^[er]sp, (-?\d+)$/, operands) || numberIn(/^\$(-?\d+), %[er]sp$/, operands);
    return Math.max(0, mnemonic.startsWith('sub') ? amount : mnemonic.startsWith('add') ? -amount : 0);
  },
  vectorBits: x86VectorBits,
});

const CONDITION = '(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le|al)';
const armSubtracted = ({ mnemonic, operands }: Instruction): number =>
  mnemonic.startsWith('sub')
    ? numberIn(/^sp, (?:sp, )?#?(\d+)/, operands) * 2 ** numberIn(/lsl #?(\d+)/, operands)
    : numberIn(/\[sp, #?-(\d+)\]!/, operands);

const riscv: Rules = {
  call: /^(call|tail|jalr?)$/,
  jump: /^(jr?|b(eq|ne|lt|ge|gt|le)[uz]?)$/,
  returnAddress: 0,
  pushed: ({ mnemonic, operands }) => (mnemonic === 'addi' ? numberIn(/^sp, ?sp, ?-(\d+)/, operands) : 0),
  vectorBits: () => 0,
  scalable: /^vseti?vl/,
};

const RULES: Record<string, Rules> = {
  amd64: x86(8),
  x86: x86(4),
  aarch64: {
    call: /^(bl|blr\w*)$/,
    jump: new RegExp(`^(br?|b\\.\\w+|b${CONDITION}|[ct]bn?z)$`),
    returnAddress: 0,
    pushed: armSubtracted,
    vectorBits({ mnemonic, operands }) {
      if (/^movi?$/.test(mnemonic)) return 0;
      return /\bq\d|\.(16b|8h|4s|2d)\b/.test(`${mnemonic} ${operands}`)
        ? 128
        : /\.(8b|4h|2s)\b/.test(operands)
          ? 64
          : 0;
    },
    scalable: /\bz\d+\.[bhsdq]\b/,
  },
  arm32: {
    call: new RegExp(`^blx?${CONDITION}?$`),
    jump: new RegExp(`^(b${CONDITION}?(\\.[nw])?|cbn?z|tb[bh])$`),
    returnAddress: 0,
    pushed: (one) => (one.mnemonic.startsWith('push') ? 4 * one.operands.split(',').length : armSubtracted(one)),
    vectorBits: ({ mnemonic, operands }) =>
      /\bq\d/.test(operands) ? 128 : /^v\w+\.[isu]?(8|16|32)$/.test(mnemonic) && /\bd\d+, d/.test(operands) ? 64 : 0,
  },
  riscv64: riscv,
  riscv32: riscv,
};

/** The frame by the unwind table, or by the prologue where a frame pointer makes that table stop counting. */
function stackBytes(parts: AsmFunction[], all: Instruction[], rules: Rules): number {
  let unwound = 0;
  for (const { code } of parts.flatMap(({ lines }) => lines))
    unwound = Math.max(unwound, numberIn(/^\.cfi_def_cfa_offset\s+(\d+)/, code) - rules.returnAddress);
  let prologue = 0;
  for (const instruction of all) {
    const { mnemonic } = instruction;
    if (prologue > 0 && (rules.call.test(mnemonic) || rules.jump.test(mnemonic) || /^(ret|pop)/.test(mnemonic))) break;
    prologue += rules.pushed(instruction);
  }
  return Math.max(unwound, prologue);
}

/** Counts over a function with its cold parts and clones. For a target with no rules, only its instructions. */
export function metricsOf(parts: AsmFunction[], instructionSet: string): Metrics {
  const all = parts
    .flatMap(({ lines }) => lines)
    .filter(({ kind }) => kind === 'instruction')
    .map(({ code }) => splitInstruction(code));
  const rules = RULES[instructionSet];
  if (!rules) return { instructions: all.length };
  const own = new Set(parts.flatMap(({ lines }) => lines.flatMap(({ name }) => name ?? [])));
  const jumps = all.filter(({ mnemonic }) => rules.jump.test(mnemonic));
  const leaves = ({ mnemonic, operands }: Instruction) => {
    const target = /(?:^|[\s,])([A-Za-z_][\w.$]*)(?:@\w+|\(PLT\))?$/.exec(operands.slice(-2000))?.[1];
    const isRegister = /^(br|jr|tb[bh])$/.test(mnemonic) || /^([er][a-d]x|[er](si|di|bp)|r\d+)$/.test(target ?? '');
    return operands.includes('@GOT') || (target !== undefined && !isRegister && !own.has(target));
  };
  const tailCalls = jumps.filter(leaves).length;
  return {
    instructions: all.length,
    calls: all.filter(({ mnemonic }) => rules.call.test(mnemonic)).length + tailCalls,
    branches: jumps.length - tailCalls,
    stackBytes: stackBytes(parts, all, rules),
    vectorBits: all.reduce((widest, one) => Math.max(widest, rules.vectorBits(one)), 0),
    scalableVectors: all.some(({ mnemonic, operands }) => rules.scalable?.test(`${mnemonic} ${operands}`)) || undefined,
  };
}
