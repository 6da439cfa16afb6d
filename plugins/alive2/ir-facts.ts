// All of this reads IR as opt prints it: a label or an instruction to a line.
import { codeOfIrLine, functionsOfIr } from 'ce-kit/toolchain';

const NAME = String.raw`(?:"[^"]*"|[\w.$-]+)`;
const LABEL = new RegExp(`^(${NAME}):`);
const JUMP = new RegExp(`\\blabel %(${NAME})`, 'g');
const GLOBAL = new RegExp(`@(${NAME})`, 'g');
const ALIAS_TAG = /, !(tbaa(\.struct)?|alias\.scope|noalias) !\d+/g;
/** Passes that look past the function they change. */
const INTERPROCEDURAL =
  /inlin|ipsccp|global|arg\w*(promotion|elim)|attr|mergefunc|special|called-?value|openmp|default<|lto|^-?O[0-3sz]$/i;

const unquoted = (name: string): string => name.replace(/^"|"$/g, '');
const globalsIn = (text: string): string[] => [...text.matchAll(GLOBAL)].map(([, name = '']) => unquoted(name));
const bodyOf = (definition: string): string => definition.slice(definition.indexOf('\n'));

/** Whether control can come back to a block. Blocks that nothing left jumps to are peeled off; a cycle remains. */
export function hasLoop(definition: string): boolean {
  const jumps = new Map<string, string[]>([['', []]]);
  const entries = new Map<string, number>();
  let current = '';
  for (const line of definition.split('\n').slice(1)) {
    const label = LABEL.exec(line)?.[1];
    if (label !== undefined) jumps.set(label, []);
    current = label ?? current;
    for (const [, target = ''] of line.matchAll(JUMP)) {
      jumps.get(current)?.push(target);
      entries.set(target, (entries.get(target) ?? 0) + 1);
    }
  }
  const free = [...jumps.keys()].filter((label) => !entries.has(label));
  for (const label of free) {
    for (const target of jumps.get(label) ?? []) {
      entries.set(target, (entries.get(target) ?? 0) - 1);
      if (entries.get(target) === 0) free.push(target);
    }
  }
  return free.length < jumps.size;
}

export const definitionOf = (module: string, symbol: string): string =>
  functionsOfIr(module).find((found) => found.symbol === symbol)?.text ?? '';

/** Alive2 refuses these tags in a source and ignores them in a target. */
export const withoutAliasTags = (text: string): string => text.replace(ALIAS_TAG, '');

/** The module with two global names exchanged. */
export function swapNames(module: string, a: string, b: string): string {
  const spelled = (name: string) => (/^[\w.$-]+$/.test(name) ? `@${name}` : `@"${name}"`);
  return module.replace(GLOBAL, (whole, name: string) =>
    unquoted(name) === a ? spelled(b) : unquoted(name) === b ? spelled(a) : whole,
  );
}

/** The type that starts a text: a word, or everything up to the bracket that closes the first. */
function leadingType(text: string): string {
  let depth = 0;
  for (const [index, char] of text.split('').entries()) {
    if ('<[{('.includes(char)) depth++;
    else if ('>]})'.includes(char)) depth--;
    else if (char === ' ' && depth === 0 && !text.startsWith(' addrspace', index)) return text.slice(0, index);
  }
  return text;
}

/** The module with one function made to return `undef`, or nothing if it returns no value. */
export function returningUndef(module: string, symbol: string): string | undefined {
  const definition = definitionOf(module, symbol);
  if (!/^ {2}ret (?!void\b)/m.test(definition)) return undefined;
  const changed = definition.replace(/^ {2}ret (.*)/gm, (_, rest: string) => `  ret ${leadingType(rest)} undef`);
  return module.replace(definition, () => changed);
}

/**
 * Alive2 sees one function, with any arguments, any globals and opaque calls. This says what more the optimiser could
 * rightly have known, which would make a counterexample a false one. `passes` made the rewrite, where that is known.
 */
export function outsideKnowledge(module: string, symbol: string, passes: string | undefined): string | undefined {
  const functions = functionsOfIr(module);
  const own = functions.find((found) => found.symbol === symbol)?.text ?? '';
  const used = new Set(globalsIn(bodyOf(own)));
  const looksFurther = passes === undefined || INTERPROCEDURAL.test(passes);

  const callee = functions.find((found) => used.has(found.symbol));
  if (looksFurther && callee) return `the body of ${callee.symbol}, which Alive2 treats as an unknown call`;
  const isLocal = /^define (internal|private) /.test(own);
  if (looksFurther && isLocal && functions.some(({ text }) => globalsIn(bodyOf(text)).includes(symbol)))
    return 'all of its callers, while Alive2 tries any arguments';

  const variables = module
    .split('\n')
    .filter((line) => /^@\S+ = (internal|private) [\w ()]{0,80}global /.test(codeOfIrLine(line)));
  const variable = variables.map((line) => globalsIn(line)[0] ?? '').find((name) => used.has(name));
  // Even a function pass knows that no pointer from outside leads to a variable whose address is never taken.
  const reachesOut = /^define .*(\bptr\b|\*)|\bload (ptr\b|\S+\*,)|\bcall (?!.*@llvm\.)/m.test(own);
  return variable !== undefined && (looksFurther || reachesOut) ? `every use of the variable ${variable}` : undefined;
}
