import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { type Context, nearest, toolFailure } from 'ce-kit/plugin';
import {
  ASSEMBLY,
  type AsmFunction,
  type AsmLine,
  chooseFunctions,
  DEMANGLER,
  isSameFile,
  type Listing,
  type NamedFunction,
  originOf,
  parsePlace,
  type SourceLine,
  sourceNameOf,
  splitInstruction,
} from 'ce-kit/toolchain';
import { reachable } from '../../../src/util/collections.ts';
import { isFile } from '../../../src/util/signature.ts';
import { decodeText } from '../../../src/util/text.ts';
import { counted } from '../../../src/util/wording.ts';
import type { AllFilters, Shown } from './schema.ts';

const NAMES_OFFERED = 12;

export interface Showing {
  filters: AllFilters;
  function?: string;
  /** Set to interleave the source. */
  sourceText?: (place: SourceLine) => string | undefined;
  mainFile: string;
  /** Lists the same file at -O0, to tell a function that was inlined from one that never was there. */
  unoptimised(): Promise<string>;
}

/** Source lines from disk, each file read once. */
export function sourceReader(pathOf: (file: string) => string): (place: SourceLine) => string | undefined {
  const files = new Map<string, string[]>();
  return ({ file, line }) => {
    if (!files.has(file))
      files.set(file, isFile(pathOf(file)) ? decodeText(readFileSync(pathOf(file))).split('\n') : []);
    return files.get(file)?.[line - 1];
  };
}

/** Each line's text, with a comment wherever the source line changes. */
export function interleave(lines: { text: string; source?: SourceLine }[], sourceText: Showing['sourceText']): string {
  let last: SourceLine | undefined;
  return lines
    .map(({ text, source }) => {
      if (!sourceText || !source || (source.line === last?.line && source.file === last.file)) return text;
      last = source;
      const quoted = (sourceText(source) ?? '').trim().slice(0, 160);
      return `${`# ${basename(source.file)}:${source.line}: ${quoted}`.trimEnd()}\n${text}`;
    })
    .join('\n');
}

export function noSuchFunction(wanted: string, all: NamedFunction[], why = '') {
  const names = [...new Set(all.map(({ symbol, name = symbol }) => sourceNameOf(name)))].filter(Boolean);
  const offered = [...new Set([...nearest(wanted, names), ...names])].slice(0, NAMES_OFFERED);
  const there = names.length > 0 ? `There is code for: ${offered.join(', ')}` : 'There is no code for any function';
  return toolFailure(
    'NOT_FOUND',
    `No code was emitted for "${wanted.slice(0, 120)}".`,
    `${there}${names.length > offered.length ? ' and more' : ''}. ${why}`.trim(),
  );
}

/** The functions that hold code from the lines of one that has none of its own. */
function findInlined(listing: Listing, plain: Listing, wanted: string): Shown {
  const originals = chooseFunctions(plain.functions, wanted);
  if (originals.length === 0)
    throw noSuchFunction(
      wanted,
      [...listing.functions, ...plain.functions],
      'An unused inline or static function, a template that is not instantiated and an always_inline one get none.',
    );
  const keyOf = ({ file, line }: SourceLine) => `${line}:${file}`;
  const own = new Set(originals.flatMap(({ places }) => places.map(keyOf)));
  const holders = listing.functions.filter(({ places }) => places.some((place) => own.has(keyOf(place))));
  const inlinedInto = [...new Set(holders.map(({ name }) => name))];
  const fate =
    holders.length > 0
      ? `its lines were inlined into ${inlinedInto.slice(0, 3).join(', ')}${inlinedInto.length > 3 ? ' and others' : ''}`
      : 'it was inlined and folded away, or dropped as unused';
  return { what: `no code for ${wanted}: ${fate}`, functions: [], inlinedInto };
}

/** The functions that a wanted name is only another name for, as with an alias attribute or a constructor's two symbols. */
async function behindAliases(ctx: Context<unknown>, listing: Listing, wanted: string[]): Promise<AsmFunction[]> {
  const [assembly, demangler] = await Promise.all([ctx.use(ASSEMBLY), ctx.use(DEMANGLER)]);
  const aliasOf = (label: string) => listing.data.get(label)?.lines.find(({ kind }) => kind === 'alias');
  const labels = [...listing.data.keys()].filter(aliasOf);
  const aliases = await demangler.named(
    labels.map((label) => ({ label, symbol: listing.machO ? label.replace(/^_/, '') : label })),
  );
  const chosen = wanted.flatMap((name) => chooseFunctions(aliases, name)).map(({ label }) => label);
  const targets = reachable(chosen, (label) => {
    const line = aliasOf(label);
    return line ? assembly.namesIn(line) : [];
  });
  return listing.functions.filter(({ label }) => targets.has(label) || targets.has(originOf(label)));
}

/** A function that was merged with an identical one may be left as a single jump to it. */
function jumpTargetOf(listing: Listing, { lines }: AsmFunction): AsmFunction | undefined {
  const [only, second] = lines.filter(({ kind, code }) => kind === 'instruction' && !/^(endbr|bti|hint)/.test(code));
  const { mnemonic, operands } = splitInstruction(only?.code ?? '');
  const label = operands.replace(/@.*/, '');
  return !second && /^(jmpq?|b|j|tail)$/.test(mnemonic)
    ? listing.functions.find((other) => other.label === label)
    : undefined;
}

/** The jump of a function that only passes a call on is its own code. A merged one does not name its twin at -O0. */
async function mergedTwinsOf(ctx: Context<unknown>, listing: Listing, chosen: AsmFunction[], showing: Showing) {
  const targets = chosen
    .flatMap((each) => jumpTargetOf(listing, each) ?? [])
    .filter((target) => !chosen.includes(target));
  if (targets.length === 0) return [];
  const assembly = await ctx.use(ASSEMBLY);
  const { functions } = assembly.parse(await showing.unoptimised());
  const callsOf = (label: string) =>
    functions.find((each) => each.label === label)?.lines.flatMap((line) => assembly.namesIn(line)) ?? [];
  const called = reachable(
    chosen.map(({ label }) => label),
    callsOf,
  );
  return called.size === 0 ? [] : targets.filter(({ label }) => !called.has(originOf(label)));
}

/** The wanted functions, or what became of them. `via` says how one that has no code of its own led to another. */
async function select(
  ctx: Context<unknown>,
  listing: Listing,
  wanted: string,
  showing: Showing,
): Promise<Shown | { chosen: AsmFunction[]; via?: string }> {
  const chosen = chooseFunctions(listing.functions, wanted);
  const line = parsePlace(wanted.trim())?.line;
  if (chosen.some(({ places }) => line === undefined || places.some((place) => place.line === line))) {
    const twins = await mergedTwinsOf(ctx, listing, chosen, showing);
    const via = twins[0] && `${describeFunctions(chosen)} only jumps to ${describeFunctions(twins)}`;
    return { chosen: [...new Set([...chosen, ...twins])], via };
  }
  const asAlias = (targets: AsmFunction[]) => ({
    chosen: targets,
    via: `${wanted} is an alias of ${describeFunctions(targets)}`,
  });
  const aliased = line === undefined ? await behindAliases(ctx, listing, [wanted]) : [];
  if (aliased.length > 0) return asAlias(aliased);
  const assembly = await ctx.use(ASSEMBLY);
  // A line without code may lie in a function that is gone, whose neighbour must not be taken for it.
  const plain = assembly.parse(await showing.unoptimised());
  const demangler = await ctx.use(DEMANGLER);
  await demangler.nameFunctions(plain);
  const originals = chooseFunctions(plain.functions, wanted);
  const merged = await behindAliases(
    ctx,
    listing,
    originals.map(({ symbol }) => symbol),
  );
  const meant = new Set(originals.map(({ name }) => sourceNameOf(name)));
  const confirmed = chosen.filter(({ name }) => meant.size === 0 || meant.has(sourceNameOf(name)));
  if (confirmed.length > 0) return { chosen: confirmed };
  return merged.length > 0 ? asAlias(merged) : findInlined(listing, plain, wanted);
}

function describeFunctions(chosen: AsmFunction[]): string {
  const origins = new Set(chosen.map(({ symbol }) => originOf(symbol)));
  return origins.size === 1 ? (chosen[0]?.name ?? '').slice(0, 120) : counted(origins.size, 'function');
}

const countInstructions = (lines: AsmLine[]): string =>
  counted(lines.filter(({ kind }) => kind === 'instruction').length, 'instruction');

/** Filters a compiler's listing, keeps all of it as the view `asm`, and gives the part that was asked for. */
export async function showAssembly(ctx: Context<unknown>, raw: string, showing: Showing): Promise<Shown> {
  const { filters, function: wanted, sourceText, mainFile } = showing;
  if (!raw) return { what: 'no output', text: '' };
  const assembly = await ctx.use(ASSEMBLY);
  const listing = assembly.parse(raw);
  const isUsers = ({ places }: AsmFunction) =>
    places.length === 0 || places.some(({ file }) => isSameFile(file, mainFile));
  const print = (lines: AsmLine[]) =>
    interleave(
      lines.map((line) => ({ text: assembly.format([line], filters.trim), source: line.source })),
      sourceText,
    );
  const kept = filters.libraryCode ? listing.functions.filter(isUsers) : undefined;
  const lines = assembly.filter(listing, filters, kept);
  const whole = print(lines);
  const demangler = await ctx.use(DEMANGLER);
  const symbols = filters.demangle ? demangler.mangledIn(whole) : [];
  const names =
    symbols.length > 0 || wanted ? await demangler.nameFunctions(listing, symbols) : new Map<string, string>();
  const readable = (text: string) => (filters.demangle ? demangler.withNames(text, names) : text);
  const text = readable(whole);
  ctx.saveView('asm', text && `${text}\n`);

  if (!wanted) {
    const functions = kept ?? listing.functions;
    const what =
      functions.length > 0
        ? `${countInstructions(lines)} in ${describeFunctions(functions)}`
        : 'no code: a function that is static, inline or a template gets code only where something needs it';
    return { what, text, view: 'asm' };
  }
  const selected = await select(ctx, listing, wanted, showing);
  if (!('chosen' in selected)) return selected;
  const { chosen, via } = selected;
  const part = assembly.filterFunctions(listing, chosen, filters);
  return {
    what: `${countInstructions(part)} in ${describeFunctions(chosen)}${via ? ` (${via})` : ''}`,
    text: readable(print(part)),
    functions: chosen.map(({ name }) => name),
  };
}
