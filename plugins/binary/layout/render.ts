import type { Terminal } from 'ce-kit/plugin';
import { shortened } from '../../../src/util/figures.ts';
import { counted } from '../../../src/util/wording.ts';
import { CACHE_LINE, type Member, type TypeLayout } from './result.ts';

type Paints = Pick<Terminal, 'bold' | 'dim' | 'red' | 'green'>;

export const PLAIN: Paints = { bold: String, dim: String, red: String, green: String };

export const placeOf = ({ location }: TypeLayout): string => (location ? `${location.file}:${location.line}: ` : '');

function holeText(bytes: number): string {
  const [whole, bits] = [Math.floor(bytes), (bytes % 1) * 8];
  return [whole > 0 && counted(whole, 'byte'), bits > 0 && counted(bits, 'bit')].filter(Boolean).join(' and ');
}

function memberLines(member: Member, previous: Member | undefined, { dim, red }: Paints): string[] {
  const { name, type, kind, offset, size, bits, bitOffset, paddingAfter, crossesCacheLine } = member;
  const line = Math.floor(offset / CACHE_LINE);
  const columns = `${(bits ? `${offset}.${bitOffset}` : `${offset}`).padStart(8)} ${(bits ? `:${bits}` : `${size}`).padStart(6)}`;
  const what = kind === 'vptr' ? name : `${dim(shortened(type ?? kind ?? '', 60))} ${shortened(name, 60)}`;
  return [
    ...(line > Math.floor((previous?.offset ?? 0) / CACHE_LINE)
      ? [dim(`${' '.repeat(17)}-- cache line ${line + 1} --`)]
      : []),
    `${columns}  ${what}${crossesCacheLine ? dim(' (crosses a cache line)') : ''}`,
    ...(paddingAfter ? [red(`${' '.repeat(17)}░ ${holeText(paddingAfter)} unused`)] : []),
  ];
}

export function describeType(type: TypeLayout, paints: Paints): string {
  const { name, size, alignment, padding, bestSize, change, checked, note, members = [] } = type;
  return [
    `${placeOf(type)}${paints.bold(name)}: ${counted(size, 'byte')}, ${padding} of padding, aligned to ${alignment}`,
    ...(members.length > 0 ? [paints.dim('  offset   size')] : []),
    ...members.flatMap((member, index) => memberLines(member, members[index - 1], paints)),
    ...(change
      ? [paints.green(`  ${bestSize} bytes if you ${change} (${checked ? 'compiled' : 'not compiled'})`)]
      : []),
    ...(note ? [`  ${note}`] : []),
  ].join('\n');
}

export function renderLayouts({ types }: { types: TypeLayout[] }, terminal: Terminal): string {
  const rows = types.map((type) => [
    shortened(type.name, 48),
    ...[type.size, type.padding, type.bestSize ?? '?'].map(String),
    placeOf(type).slice(0, -2),
  ]);
  const table = types.length > 1 ? [terminal.table([['type', 'size', 'padding', 'best', 'where'], ...rows])] : [];
  const detailed = types.filter(({ members }, index) => members && (index === 0 || types.length <= 3));
  return [...table, ...detailed.map((type) => describeType(type, terminal))].join('\n\n');
}
