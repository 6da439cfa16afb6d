import { type Binary, type Context, toolFailure } from 'ce-kit/plugin';
import { functionsOfIr, LLVM, llvmTool, PROGRAMS } from 'ce-kit/toolchain';
import { swapNames } from './ir-facts.ts';
import { noRunLine, parseRunLines } from './run-line.ts';

export interface RewriteInput {
  before?: string;
  after?: string;
  pair?: string;
  file?: string;
  passes?: string;
  toolchain?: string;
}

/** One function, under the same name in two modules that have passed LLVM's verifier. */
export interface Pair {
  symbol: string;
  before: string;
  after: string;
}

export interface Rewrite {
  /** Every function of the source side. */
  symbols: string[];
  /** Those that differ. */
  pairs: Pair[];
  /** What made it, where known. */
  passes?: string;
  /** The opt that read and printed it. */
  opt: Binary;
  notes: string[];
}

const invalid = (message: string, fix: string) => toolFailure('INVALID_INPUT', message, fix);
const symbolsOf = (module: string): string[] => functionsOfIr(module).map(({ symbol }) => symbol);

async function contentOf(ctx: Context<unknown>, value: string): Promise<Buffer> {
  const programs = await ctx.use(PROGRAMS);
  return /\n|^\s*(define|declare)\s/.test(value) ? Buffer.from(value) : programs.readSource(programs.pathOf(value));
}

async function runOpt(ctx: Context<unknown>, opt: Binary, ir: Uint8Array | string, options: string[], what: string) {
  const { exitCode, stdout, stderr } = await ctx.exec(opt, ['-S', ...options], { stdin: ir });
  if (exitCode === 0) return stdout;
  const complaint = stderr.split('\n').slice(0, 3).join('\n').replace(`${opt.path}: `, '').slice(0, 500).trim();
  throw invalid(`opt ${opt.version} failed on ${what}: ${complaint}`, 'Correct the IR or the passes.');
}

/** alive-tv does not run LLVM's verifier, and would give a verdict on malformed IR. */
async function verified(ctx: Context<unknown>, opts: Binary[], ir: Uint8Array, what: string) {
  const attempts = await Promise.allSettled(opts.map((opt) => runOpt(ctx, opt, ir, ['-passes=verify'], what)));
  const index = attempts.findIndex(({ status }) => status === 'fulfilled');
  const attempt = attempts[Math.max(index, 0)] as PromiseSettledResult<string>;
  if (attempt.status === 'rejected') throw attempt.reason;
  return { text: attempt.value, opt: opts[index] as Binary };
}

/** The toolchain's; else the one of alive-tv's own release, then the usual one, which may read newer IR. */
async function optsFor(ctx: Context<unknown>, toolchain: string | undefined, llvmVersion: string | undefined) {
  const llvm = await ctx.use(LLVM);
  if (toolchain) return [await llvm.findTool(llvmTool('opt'), { toolchain })];
  const matching =
    llvmVersion && (await ctx.findBinary({ ...llvmTool('opt'), version: `${llvmVersion.split('.')[0]}.x` }));
  const usual = await llvm.findTool(llvmTool('opt'), {});
  return matching && matching.realPath !== usual.realPath ? [matching, usual] : [usual];
}

/** A view of another record was made by the pass that the record names. */
function passesBehind(ctx: Context<unknown>, reference: string): string | undefined {
  const evidenceId = /^evidence:([^/]+)\//.exec(reference)?.[1];
  const { result, input } = evidenceId ? ctx.ledger.get(evidenceId) : { result: undefined, input: {} };
  const passes =
    (result as { culprit?: { pass?: unknown } } | undefined)?.culprit?.pass ?? (input as RewriteInput).passes;
  return typeof passes === 'string' ? passes : undefined;
}

async function compared(
  ctx: Context<unknown>,
  before: string,
  after: string,
): Promise<Pick<Rewrite, 'symbols' | 'pairs' | 'notes'>> {
  const llvm = await ctx.use(LLVM);
  const [symbols, later] = [symbolsOf(before), symbolsOf(after)];
  const isSrcAndTgt = symbols.includes('src') && !later.includes('src') && later.includes('tgt');
  if (isSrcAndTgt)
    return { symbols, pairs: [{ symbol: 'src', before, after: swapNames(after, 'src', 'tgt') }], notes: [] };
  const gone = symbols.filter((symbol) => !later.includes(symbol));
  return {
    symbols,
    pairs: llvm.changedSymbols(before, after).map((symbol) => ({ symbol, before, after })),
    notes: gone.length > 0 ? [`Not compared, since the target lacks them: ${gone.slice(0, 10).join(', ')}.`] : [],
  };
}

/** Given a file with no pair, alive-tv would check LLVM's own -O2 instead, and call that correct. */
function pairsIn(module: string): Pick<Rewrite, 'symbols' | 'pairs' | 'notes'> {
  const all = symbolsOf(module);
  const symbols = all.filter((symbol) => symbol.startsWith('src'));
  const partnerOf = (symbol: string) => `${symbol.startsWith('src') ? 'tgt' : 'src'}${symbol.slice('src'.length)}`;
  const lonely = all.find((symbol) => /^(src|tgt)/.test(symbol) && !all.includes(partnerOf(symbol)));
  if (symbols.length === 0 || lonely)
    throw invalid(
      lonely ? `"pair" has @${lonely} but no @${partnerOf(lonely)}.` : '"pair" has no function named @src.',
      'Name the two sides @src and @tgt, or @src_NAME and @tgt_NAME.',
    );
  const pairs = symbols.map((symbol) => ({
    symbol,
    before: module,
    after: swapNames(module, symbol, partnerOf(symbol)),
  }));
  return { symbols, pairs, notes: [] };
}

async function fromPasses(ctx: Context<unknown>, opts: Binary[], file: string, given: string | undefined) {
  const content = await contentOf(ctx, file);
  const runs = given === undefined ? parseRunLines(content.toString()) : [{ passes: given, options: [] }];
  const [run] = runs;
  if (!run) throw noRunLine();
  const llvm = await ctx.use(LLVM);
  llvm.checkOptions(run.options, 'the RUN line');
  const { opt } = await verified(ctx, opts, content, '"file"');
  // Options such as -mtriple change the module, so both sides get them.
  const [before = '', after = ''] = await Promise.all(
    ['verify', run.passes].map((passes) =>
      runOpt(ctx, opt, content, [llvm.passesOption(passes), ...run.options], '"file"'),
    ),
  );
  const rewrite = await compared(ctx, before, after);
  if (runs.length > 1) rewrite.notes.push(`Only the first of ${runs.length} RUN lines was checked.`);
  return { ...rewrite, opt, passes: run.passes };
}

/** Turns any of the three forms of input into pairs of functions. */
export async function readRewrite(ctx: Context<unknown>, input: RewriteInput, llvmVersion?: string): Promise<Rewrite> {
  const { before, after, pair, file, passes } = input;
  const given = Object.entries({ before, after, pair, file }).flatMap(([name, value]) =>
    value === undefined ? [] : name,
  );
  if (!['before,after', 'pair', 'file'].includes(given.join()))
    throw invalid(
      `The rewrite is not clear from ${given.join(' and ') || 'no IR'}.`,
      'Give "before" and "after", or "pair", or "file" and "passes".',
    );
  const opts = await optsFor(ctx, input.toolchain, llvmVersion);
  if (file !== undefined) return fromPasses(ctx, opts, file, passes);
  if (pair !== undefined) {
    const { text, opt } = await verified(ctx, opts, await contentOf(ctx, pair), '"pair"');
    return { ...pairsIn(text), opt, passes };
  }
  const [source, target] = await Promise.all([
    verified(ctx, opts, await contentOf(ctx, before ?? ''), '"before"'),
    verified(ctx, opts, await contentOf(ctx, after ?? ''), '"after"'),
  ]);
  const opt = source.opt === opts[0] ? target.opt : source.opt;
  return { ...(await compared(ctx, source.text, target.text)), opt, passes: passes ?? passesBehind(ctx, after ?? '') };
}
