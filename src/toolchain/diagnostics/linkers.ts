import { splitPosition } from '../../util/lines.ts';
import type { Place, Said } from './read.ts';

/** GNU ld and gold. */
const GNU = /: (?:error: )?((undefined reference to(?: symbol)?|multiple definition of) [`'‘](.+?)['’])(?=$|[;,] )/;
const LLD =
  /: error: ((undefined (?:hidden |protected )?symbol|duplicate symbol|undefined reference(?: due to \S+)?): (.+))$/;
const HIDDEN = /: (?:error: )?((?:hidden|non-exported) symbol [`'](.+?)' in .* is referenced by DSO.*)$/;
const NO_LIBRARY = /: (cannot find -l.*)$/;
const LLD_PLACE = /^>>> (?:referenced by|defined at) (?:.* \((.+:\d+)\)|(.+))$/;

/** From `ld: a.o:/src/a.c:3` or `a.c:(.text+0x5)`. An object without line tables gives no line. */
function placeIn(text: string): Place {
  const last = text.split(': ').at(-1) ?? '';
  const place = splitPosition(last.replace(/^.*?\.(o|obj|a\([^)]*\)):/, '').replace(/:(\(|function ).*/, ''));
  return place.line ? place : {};
}

const note = (message: string, place: Place = {}): Said => ({ severity: 'note', message, ...place });

/** A linker's error at this line, in the words of GNU ld, gold or lld. The lines around it say whose code it is about. */
export function readLinkLine(lines: string[], index: number): (Said & { notes: Said[] }) | undefined {
  const text = lines[index] as string;
  const error = (message: string, symbol: string | undefined, place: Place, notes: Said[] = []) => ({
    severity: 'error' as const,
    message,
    ...place,
    symbol: symbol?.replace(/@.*/, ''),
    cause: /^(multiple|duplicate)/.test(message) ? ('defined-twice' as const) : undefined,
    notes,
  });
  const gnu = GNU.exec(text);
  if (gnu) {
    const [whole, message = '', words = '', symbol] = gnu;
    const before = text.slice(0, gnu.index);
    if (words.startsWith('undefined')) return error(message, symbol, placeIn(before));
    const first =
      /^; (.*): first defined here$/.exec(text.slice(gnu.index + whole.length))?.[1] ??
      /: (.*): previous definition here$/.exec(lines[index + 1] ?? '')?.[1];
    const definitions = [first, before.split(': ').at(-1)].flatMap((where) => where || []);
    const notes = definitions.map((where) => note(`defined in ${where.replace(/:.*/, '')}`, placeIn(where)));
    return error(message, symbol, placeIn(before), notes);
  }
  const [, message, words = '', symbol] = LLD.exec(text) ?? [];
  if (message) {
    const following = lines.slice(index + 1, index + 5);
    const end = following.findIndex((line) => !line.startsWith('>>>'));
    const places = following.slice(0, end === -1 ? undefined : end).flatMap((line, at) => {
      const [, full, short] = LLD_PLACE.exec(line) ?? [];
      const object = /^>>> +(.+?):\(/.exec(following[at + 1] ?? '')?.[1] ?? short;
      return full || short ? [note(`defined in ${object}`, placeIn(full ?? short ?? ''))] : [];
    });
    const isTwice = words.startsWith('duplicate');
    const { file, line } = (isTwice ? places.at(-1) : places[0]) ?? {};
    return error(message, symbol, { file, line }, isTwice ? places : []);
  }
  const hidden = HIDDEN.exec(text);
  if (hidden) return error(hidden[1] as string, hidden[2], {});
  const library = NO_LIBRARY.exec(text)?.[1];
  return library ? error(library, undefined, {}) : undefined;
}
