import { type AsmLine, splitInstruction } from 'ce-kit/toolchain';

// The mnemonics of x86, Arm, RISC-V and POWER.
const BRANCH =
  /^(j\w*|loop\w*|b(\.?(eq|ne|[lg][te]|[lh][so]|hi|c[cs]|v[cs]|mi|pl|dn?z)[uz]?[+-]?)?(\.[nw])?|[ct]bn?z|br|bx|bctr)$/;
const ALWAYS = /^(jmp[lq]?|jr?|b(\.[nw])?|br|bx|bctr)$/;
const CALL = /^(call[lq]?|bl|blx|blr|jalr?|bctrl)$/;
const END = /^(ret[lq]?|ud2|brk|tail|unimp)$/;
const NEVER_RETURNS =
  /\b(abort|_?exit|__assert_fail|__stack_chk_fail|__cxa_(re)?throw|_Unwind_Resume)\b|__throw_|panic/;

export interface Loop {
  /** The label of the block where it is entered. */
  label: string;
  /** Its labels and instructions, in the order written. */
  lines: AsmLine[];
  /** How many loops it lies in. */
  depth: number;
  innermost: boolean;
  /** It has paths of which a pass takes only one. */
  forks: boolean;
}

interface Block {
  labels: string[];
  lines: AsmLine[];
  next: Block[];
  previous: Block[];
}

const mnemonicOf = ({ kind, code }: AsmLine): string => (kind === 'instruction' ? splitInstruction(code).mnemonic : '');

/** POWER's `blr` returns; AArch64's, which calls, has an operand. */
export const isCall = (line: AsmLine): boolean => CALL.test(mnemonicOf(line)) && line.code !== 'blr';
const isEnd = (line: AsmLine): boolean =>
  END.test(mnemonicOf(line)) || line.code === 'blr' || (isCall(line) && NEVER_RETURNS.test(line.code));

function blocksOf(lines: AsmLine[]): Block[] {
  const blocks: Block[] = [];
  for (const line of lines.filter(({ kind }) => kind === 'label' || kind === 'instruction')) {
    const last = blocks.at(-1)?.lines.at(-1);
    const isNew =
      !last || (last.kind === 'instruction' && (line.kind === 'label' || isEnd(last) || BRANCH.test(mnemonicOf(last))));
    if (isNew) blocks.push({ labels: [], lines: [], next: [], previous: [] });
    blocks.at(-1)?.lines.push(line);
    if (line.name) blocks.at(-1)?.labels.push(line.name);
  }
  return blocks;
}

/** `tabled` are the labels that jump tables name, where an indirect jump may lead. */
function connect(blocks: Block[], tabled: Set<string>): void {
  const byLabel = new Map(blocks.flatMap((block) => block.labels.map((label) => [label, block] as const)));
  const targetOf = (name: string, index: number): Block | undefined => {
    const [, number, direction] = /^(\d{1,9})([bf])$/.exec(name) ?? [];
    if (!number) return byLabel.get(name);
    const has = ({ labels }: Block) => labels.includes(number);
    return direction === 'b' ? blocks.slice(0, index + 1).findLast(has) : blocks.slice(index + 1).find(has);
  };
  const cases = [...tabled].flatMap((label) => byLabel.get(label) ?? []);
  for (const [index, block] of blocks.entries()) {
    const last = block.lines.at(-1) as AsmLine;
    const mnemonic = mnemonicOf(last);
    if (isEnd(last)) continue;
    if (BRANCH.test(mnemonic) && !isCall(last)) {
      const name = last.code.split(/[\s,]/).at(-1) ?? '';
      const target = targetOf(name, index);
      const isIndirect = last.code.includes('*') || /^(br|jr|bctr)$/.test(mnemonic) || /^r\w{1,2}$|\]$/.test(name);
      block.next = target ? [target] : isIndirect ? [...cases] : [];
    }
    const following = blocks[index + 1];
    if (following && !ALWAYS.test(mnemonic)) block.next.push(following);
    for (const successor of block.next) successor.previous.push(block);
  }
}

/** For each block that a depth-first walk comes back to, the blocks of the cycles through it. */
function cyclesOf(entry: Block): Map<Block, Set<Block>> {
  const order = new Map([[entry, 0]]);
  const path = [{ block: entry, waiting: [...entry.next] }];
  const open = new Map<Block, Block[]>([[entry, []]]);
  const cycles = new Map<Block, Set<Block>>();
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const { block, waiting } = top;
    const next = waiting.pop();
    if (next && !order.has(next)) {
      order.set(next, order.size);
      open.set(next, []);
      path.push({ block: next, waiting: [...next.next] });
    } else if (next) open.get(next)?.push(block);
    else {
      const body = new Set(open.get(block));
      const isBelow = (other: Block) => (order.get(other) ?? -1) >= (order.get(block) ?? 0);
      for (const member of body)
        if (member !== block) for (const earlier of member.previous.filter(isBelow)) body.add(earlier);
      if (body.size > 0) cycles.set(block, body.add(block));
      open.delete(block);
      path.pop();
    }
  }
  return cycles;
}

/** The loops of one function, from its control flow: a jump backwards alone is often just a cold path coming home. */
export function findLoops(lines: AsmLine[], tabled = new Set<string>()): Loop[] {
  const blocks = blocksOf(lines);
  connect(blocks, tabled);
  const cycles = blocks[0] ? [...cyclesOf(blocks[0])] : [];
  return cycles
    .sort(([a], [b]) => blocks.indexOf(a) - blocks.indexOf(b))
    .map(([header, body]) => {
      const members = blocks.filter((block) => body.has(block));
      return {
        label: [header, ...members].flatMap(({ labels }) => labels)[0] ?? '',
        lines: members.flatMap((block) => block.lines),
        depth: cycles.filter(([other, outer]) => other !== header && outer.has(header)).length,
        innermost: !cycles.some(([other]) => other !== header && body.has(other)),
        forks: members.some(({ next }) => new Set(next.filter((block) => body.has(block))).size > 1),
      };
    });
}
