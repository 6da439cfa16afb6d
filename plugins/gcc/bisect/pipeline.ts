import { readFileSync } from 'node:fs';
import type { Culprit, Search } from 'ce-kit/toolchain';
import { findFlip } from '../../../src/util/flip.ts';
import { gimpleBody } from '../bodies.ts';
import { compileWithDumps, fullName, functionsOfDump, type Pass } from '../dumps.ts';
import { disable, flagOf, isOptional } from './switches.ts';

/** Where the fault first shows when the optional passes are turned on one by one, in their order. */
export interface Onset {
  /** One pass, unless the builds between several could not be judged. */
  passes: Pass[];
  /** The flags that turn off all later ones. */
  rest: string[];
}

/** What `-opt-bisect-limit` does for LLVM, made of `-fdisable-` flags. */
export async function findOnset(search: Search, pipeline: Pass[]): Promise<Onset | undefined> {
  const optional = pipeline.filter(isOptional);
  // If a pass that is new to us turns out to be required, the documented ones are still safe to turn off.
  for (const passes of [optional, optional.filter(flagOf)]) {
    const from = (index: number) => passes.slice(index).map(disable);
    if ((await search.test(from(0))) !== 'good') continue;
    const { good, bad } = await findFlip({ good: 0, bad: passes.length }, (index) => search.test(from(index)));
    return { passes: passes.slice(good, bad), rest: from(bad) };
  }
  return undefined;
}

/** The function that the pass must work on for the fault to show, and the flags on both sides of that. */
async function narrowToFunction(search: Search, { passes, rest }: Onset, pass: Pass) {
  const whole = { symbol: undefined, good: [...passes.map(disable), ...rest], bad: rest };
  if (pass.stage === 'ipa') return whole;
  const [dump] = await compileWithDumps(search, [...rest, `-fdump-${fullName(pass)}`], true);
  const symbols = [
    ...new Set(functionsOfDump(dump ? readFileSync(dump.path, 'utf8') : '').map(({ symbol }) => symbol)),
  ];
  if (symbols.length <= 1) return { ...whole, symbol: symbols[0] };
  // Linux takes no single argument over 128 KB.
  if (symbols.join().length > 100_000) return whole;

  const from = (index: number) =>
    index === symbols.length ? rest : [...passes.map((each) => `${disable(each)}=${symbols.slice(index)}`), ...rest];
  const { good, bad } = await findFlip({ good: 0, bad: symbols.length }, (index) => search.test(from(index)));
  const isProven = bad === good + 1 && (await search.test(from(good))) === 'good';
  return isProven ? { symbol: symbols[good], good: from(good), bad: from(bad) } : whole;
}

/** The final GIMPLE, or for an RTL pass the assembly. */
async function finalCode(search: Search, flags: string[], asAssembly: boolean): Promise<string | undefined> {
  const { success, path } = await search.compile(asAssembly ? 'asm' : 'ir', flags, { mayFail: true });
  if (!success) return undefined;
  const text = readFileSync(path, 'utf8');
  return asAssembly
    ? text
    : functionsOfDump(text)
        .flatMap((found) => gimpleBody(found.text) ?? [])
        .join('\n');
}

/** With all later passes off, the difference in the final code is the work of this pass alone. */
export async function changeAt(search: Search, onset: Onset, pass: Pass): Promise<Pick<Culprit, 'symbol' | 'change'>> {
  const around = onset.passes.includes(pass) ? onset : { ...onset, passes: [pass] };
  const { symbol, good, bad } = await narrowToFunction(search, around, pass);
  const asAssembly = pass.stage === 'rtl';
  const [before, after] = await Promise.all([good, bad].map((flags) => finalCode(search, flags, asAssembly)));
  const extension = asAssembly ? '.s' : '.gimple';
  return { symbol, change: before === undefined ? undefined : { before, after, extension } };
}
