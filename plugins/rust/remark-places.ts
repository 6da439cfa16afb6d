import { resolve } from 'node:path';
import { type IrFunction, isLibraryFile, type Remark } from 'ce-kit/toolchain';
import { addTo } from '../../src/util/collections.ts';

type Place = Pick<Remark, 'file' | 'line' | 'column'>;

/** Code that some place in the source left in one function. */
export interface Use {
  symbol: string;
  /** The innermost place in the user's own files, through inlining. */
  place?: Place;
  /** Some of the code for that place is in a vectorised loop. */
  isVector: boolean;
}

const NODE = /^!(\d+) = (?:distinct )?!DI(?:Location|File|Subprogram|LexicalBlock|LexicalBlockFile)\((.*)\)$/gm;

const keyOf = ({ file = '', line, column }: Place): string =>
  `${resolve('/', file).split('/').at(-1)}:${line}:${column}`;

/** Reads the line information of LLVM IR. Gives the uses of a place, in the order of the IR. */
export function placesOfIr(ir: string, functions: IrFunction[]): (place: Place) => Use[] {
  const nodes = new Map([...ir.matchAll(NODE)].map(([, id, fields = '']) => [id, fields]));
  const field = (id: string | undefined, name: string) =>
    new RegExp(`\\b${name}: (?:!?(\\d+)|"([^"]*)")`)
      .exec(nodes.get(id) ?? '')
      ?.slice(1)
      .find(Boolean);
  function placeOf(id: string): Place {
    const file = field(field(id, 'scope'), 'file');
    const path = resolve(field(file, 'directory') ?? '/', field(file, 'filename') ?? '');
    return { file: path, line: Number(field(id, 'line')), column: Number(field(id, 'column') ?? 0) };
  }
  function chainOf(id: string): Place[] {
    const ids = new Set([id]);
    for (const each of ids) ids.add(field(each, 'inlinedAt') ?? each);
    return [...ids].map(placeOf);
  }

  const uses = new Map<string, Use[]>();
  for (const { symbol, text } of functions) {
    const inVector = new Map<string, boolean>();
    for (const block of text.split(/^(?=[\w".$-]+:)/m))
      for (const [, id = ''] of block.matchAll(/!dbg !(\d+)/g))
        inVector.set(id, inVector.get(id) || block.startsWith('vector.'));
    const chains = [...inVector].map(([id, isVector]) => ({ chain: chainOf(id), isVector }));
    const ownOf = (chain: Place[]) => chain.find(({ file = '' }) => !isLibraryFile(file));
    const vectorLines = new Set(chains.flatMap(({ chain, isVector }) => (isVector ? chain.map(keyOf) : [])));
    const seen = new Set<string>();
    for (const { chain } of chains) {
      const [key, place] = [keyOf(chain[0] ?? {}), ownOf(chain)];
      const use = `${key} ${keyOf(place ?? {})}`;
      if (!seen.has(use))
        addTo(uses, key, { symbol, place, isVector: vectorLines.has(keyOf(place ?? chain[0] ?? {})) });
      seen.add(use);
    }
  }
  return (place) => uses.get(keyOf(place)) ?? [];
}
