import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type Compiler, PROGRAMS, type Unit, withoutOptions } from 'ce-kit/toolchain';
import { readParts } from '../elf/file.ts';
import { readelfFor } from '../elf/readelf.ts';
import { isMember } from './place.ts';
import type { Proposal } from './reorder.ts';
import type { Field, Shape } from './shapes.ts';

export interface Trial {
  shape: Shape;
  proposal: Proposal;
}

const INTEGERS: Record<number, string> = { 1: 'char', 2: 'short', 4: 'int', 8: 'long long', 16: '__int128' };
const ATTEMPTS = 3;

const namesIn = ({ name, shape }: Field): string[] => (name ? [name] : (shape?.fields.flatMap(namesIn) ?? []));

/** A member of the same type as the real one, which the compiler looks up itself. */
function declare(field: Field, owner: string, isCxx: boolean): string {
  const { name, shape, forcedAlignment } = field;
  const aligned = forcedAlignment ? ` __attribute__((aligned(${forcedAlignment})))` : '';
  if (field.kind === 'bit-field') return `unsigned ${INTEGERS[field.unitBytes ?? 4]} ce_kit_${name} : ${field.bits};`;
  if (name) return `${isCxx ? '__decltype' : '__typeof__'}(((${owner} *)0)->${name}) ce_kit_${name}${aligned};`;
  return `${shape?.keyword === 'union' ? 'union' : 'struct'} { ${shape?.fields.map((inner) => declare(inner, owner, isCxx)).join(' ')} };`;
}

function define(name: string, { shape, proposal }: Trial, order: Field[], owner: string, isCxx: boolean): string {
  const bases = shape.fields
    .filter(({ kind }) => kind.endsWith('base'))
    .map(
      ({ kind, shape: base }) =>
        `${kind === 'base' ? '' : 'virtual '}${base?.spelling?.replace(/^(struct|class) /, '')}`,
    );
  const body = [
    ...(shape.fields.some(({ kind }) => kind === 'vptr') ? ['virtual void ce_kit_virtual();'] : []),
    ...order.map((field) => declare(field, owner, isCxx)),
    // Left to the compiler, a destructor could clash with a base's.
    ...(bases.length > 0 ? [`~${name}() throw();`] : []),
  ];
  const definition = `struct __attribute__((aligned(__alignof__(${owner})))) ${name} ${bases.length > 0 ? `: ${bases.join(', ')}` : ''} { ${body.join(' ')} };`;
  return proposal.pack ? `#pragma pack(push, ${proposal.pack})\n${definition}\n#pragma pack(pop)` : definition;
}

/**
 * Two copies of the type: one in the present order, which must come out as the real one does, and one in the new order.
 * The size of an array carries the answer into the symbol table.
 */
export function probeOf(trial: Trial, index: number, isCxx: boolean): string {
  const [owner, same, best] = ['type', 'same', 'best'].map((word) => `ce_kit_${word}_${index}`) as [
    string,
    string,
    string,
  ];
  const members = trial.shape.fields.filter(isMember);
  const isFaithful = `sizeof(struct ${same}) == sizeof(${owner}) && __alignof__(struct ${same}) == __alignof__(${owner})`;
  return [
    `#line 1 "ce-kit-probe-${index}"`,
    ...members.flatMap(namesIn).map((name) => `#undef ${name}`),
    `typedef ${trial.shape.spelling} ${owner};`,
    define(same, trial, members, owner, isCxx),
    define(best, trial, trial.proposal.order, owner, isCxx),
    `char ce_kit_size_${index}[${isFaithful} ? sizeof(struct ${best}) : sizeof(${owner}) + 1] = {0};`,
  ].join('\n');
}

/** The size that each new order compiles to, after the file that defines its type. One that cannot be tried has none. */
export async function compileOrders(
  ctx: Context<unknown>,
  compiler: Compiler,
  unit: Unit,
  trials: Trial[],
): Promise<Map<Trial, number>> {
  const programs = await ctx.use(PROGRAMS);
  const isCxx = unit.language === 'c++';
  const flags = [
    ...withoutOptions(unit.flags, /^-(g(?!cc)|Wfatal-errors|pedantic|fsanitize|fmax-errors)/),
    ...['-w', '-fno-common', '-include', unit.file],
    ...(isCxx ? ['-fno-access-control'] : []),
  ];
  let left = [...trials.entries()].filter(([, { shape }]) => shape.spelling);
  for (let attempt = 0; attempt < ATTEMPTS && left.length > 0; attempt++) {
    const file = join(ctx.scratch('orders'), isCxx ? 'orders.cpp' : 'orders.c');
    writeFileSync(file, `${left.map(([index, trial]) => probeOf(trial, index, isCxx)).join('\n')}\n`);
    const { success, path, process } = await programs.compile(compiler, { ...unit, file, flags }, 'object');
    if (success) {
      const [part] = await readParts(ctx, await readelfFor(ctx, compiler), path);
      const sizes = new Map(part?.symbols.map(({ symbol, bytes }) => [symbol, bytes]));
      const found = left.map(([index, trial]) => [trial, sizes.get(`ce_kit_size_${index}`) ?? Infinity] as const);
      return new Map(found.filter(([{ shape }, size]) => size <= shape.size));
    }
    const refused = new Set([...process.stderr.matchAll(/ce-kit-probe-(\d+):/g)].map(([, index]) => Number(index)));
    if (refused.size === 0) break;
    left = left.filter(([index]) => !refused.has(index));
  }
  return new Map();
}
