import { readFileSync } from 'node:fs';
import { type Context, z } from 'ce-kit/plugin';
import {
  ASSEMBLY,
  DEMANGLER,
  isSameFile,
  originOf,
  PROGRAMS,
  type Remark,
  type Subject,
  sourceNameOf,
  splitInstruction,
} from 'ce-kit/toolchain';

export const callSchema = z.object({
  callee: z.string().optional().describe('Absent for an indirect call'),
  verdict: z.enum(['inlined', 'direct', 'indirect']),
  function: z.string().optional().describe('Whose code holds it'),
  reason: z.string().optional().describe('Why it was not inlined'),
});
export type Call = z.output<typeof callSchema>;

const CALL = /^(call[lq]?|bl|blx|blr|jalr?|tail)$/;
const JUMP = /^(j[a-z]{1,4}|b|br|bx)$/;
const REGISTER = /^([xwr]\d+|[ats]\d+|ra|ip|lr|\$\w+|[re][a-z]{2})$/;

/** The symbol that an instruction calls, or jumps to in place of a call. Empty for a computed target. */
export function targetOfCall(code: string, mayJumpInTable: boolean): string | undefined {
  const { mnemonic, operands } = splitInstruction(code);
  const isCall = CALL.test(mnemonic);
  if (!isCall && !JUMP.test(mnemonic)) return undefined;
  const operand = operands.split(/,\s*(?![^(]*\))/).at(-1) ?? '';
  // Without a PLT, a known function is reached through its slot in the GOT.
  const viaGot = /([\w$.]+)@GOT/.exec(operand)?.[1];
  if (viaGot) return viaGot;
  const isThunk = /^(__x86_indirect_thunk|__llvm_retpoline)/.test(operand);
  if (isThunk || /^\*|\[|^-?\d*\(/.test(operand) || REGISTER.test(operand))
    return isCall || !(mayJumpInTable || /^(lr|r?a|x30)$/.test(operand)) ? '' : undefined;
  return /^(\.L|LBB|\d)|\.cold(\.\d+)?$/.test(operand)
    ? undefined
    : operand.replace(/@.*|\(PLT\)/i, '').replaceAll('"', '');
}

/** What became of each call on a line: the code tells which remain, and the inliner's remarks tell which went. */
export async function callsOn(
  ctx: Context<unknown>,
  { compiler, unit }: Subject,
  line: number,
  text: string,
  remarks: Remark[],
): Promise<Call[]> {
  const [programs, assembly, demangler] = await Promise.all([ctx.use(PROGRAMS), ctx.use(ASSEMBLY), ctx.use(DEMANGLER)]);
  const { success, path } = await programs.compile(compiler, unit, 'asm', { lineInfo: true });
  const functions = success ? assembly.parse(readFileSync(path, 'utf8')).functions : [];
  const remaining = functions.flatMap(({ symbol, lines }) =>
    lines.flatMap(({ kind, code, source }) => {
      const isHere = kind === 'instruction' && source?.line === line && isSameFile(source.file, unit.file);
      const callee = isHere ? targetOfCall(code, /\b(switch|match|goto)\b/.test(text)) : undefined;
      return callee === undefined || callee === '_Unwind_Resume' ? [] : { symbol, callee: originOf(callee) };
    }),
  );
  const decided = remarks.filter((remark) => remark.callee && remark.line === line);
  const names = await demangler.demangle(
    [...remaining, ...decided].flatMap(({ symbol = '', callee = '' }) => [originOf(symbol), callee]),
  );
  // One inliner names a function by its symbol, and another as the source spells it.
  const nameOf = (symbol: string) => sourceNameOf(names.get(symbol) ?? symbol);
  const holderOf = (symbol?: string) => symbol && nameOf(originOf(symbol));
  const reasonFor = (callee: string) =>
    decided
      .findLast(
        (remark) =>
          remark.kind === 'missed' &&
          nameOf(remark.callee ?? '')
            .split('::')
            .at(-1) === nameOf(callee).split('::').at(-1),
      )
      ?.message.replace(/^.*(?: because | -> .*, )/, '');
  const calls: Call[] = [
    ...decided
      .filter(({ kind }) => kind === 'done')
      .map(({ callee = '', symbol }) => ({
        callee: nameOf(callee),
        verdict: 'inlined' as const,
        function: holderOf(symbol),
      })),
    ...remaining.map(({ symbol, callee }) =>
      callee
        ? { callee: nameOf(callee), verdict: 'direct' as const, function: holderOf(symbol), reason: reasonFor(callee) }
        : { verdict: 'indirect' as const, function: holderOf(symbol) },
    ),
  ];
  return [...new Map(calls.map((call) => [JSON.stringify(call), call])).values()];
}

export const describeCall = ({ callee, verdict, function: holder, reason }: Call): string =>
  `${verdict} call${callee ? ` of ${callee}` : ''}${holder ? ` in ${holder}` : ''}${reason ? `: ${reason}` : ''}`;
