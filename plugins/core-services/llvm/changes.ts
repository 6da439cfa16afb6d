import { functionsOfIr } from 'ce-kit/toolchain';

const NUMBERED = /(?<=[ ,{])[!#]\d+\b/g;

/** A module numbers its metadata and attribute groups from the top, so a change in one function renumbers the next. */
export const withoutNumbering = (text: string): string =>
  text.replace(NUMBERED, (reference) => reference.charAt(0)).replace(/(?<! ) +; preds = .*/g, '');

/** Each function's text with its attribute groups and metadata written out, by symbol. */
function spelledOut(module: string): Map<string, string> {
  const definitions = new Map(
    [...module.matchAll(/^(?:attributes )?([!#]\d+) = (.*)/gm)].map(([, name, text]) => [name, text ?? '']),
  );
  const spell = (text: string) => withoutNumbering(text.replace(NUMBERED, (name) => definitions.get(name) ?? name));
  return new Map(functionsOfIr(module).map(({ symbol, text }) => [symbol, spell(text)]));
}

/** The symbols of the functions that both modules define, and define differently. */
export function changedSymbols(before: string, after: string): string[] {
  const earlier = spelledOut(before);
  return [...spelledOut(after)].flatMap(([symbol, text]) => ((earlier.get(symbol) ?? text) === text ? [] : [symbol]));
}
