import { stripVTControlCharacters } from 'node:util';
import { isFailure, toolFailure, z } from 'ce-kit/plugin';
import { formatDiagnostic, parseDiagnostics } from 'ce-kit/toolchain';
import { counted } from '../../../src/util/wording.ts';
import { type AllFilters, type Compiled, type CompileInput, DEFAULT_FILTERS, type Shown } from '../compile/schema.ts';
import { interleave, showAssembly } from '../compile/show-assembly.ts';
import { showText } from '../compile/show-text.ts';
import { remoteLanguage } from '../languages.ts';
import { matchLibrary } from '../libraries.ts';
import type { ExplorerContext } from '../options.ts';
import { optionsTextOf, sourceTextOf } from '../source-text.ts';
import { type RemoteCompiler, remoteLibraries } from './catalogue.ts';
import { instanceUrl, request, shaped } from './client.ts';
import { CUT_FIX, cutFailure, wholeFunctions, withoutCutMark } from './cut.ts';

const LOCAL_ONLY = ['buildDir', 'configuration', 'target', 'test', 'compileCommand', 'extraFiles'] as const;
const UNFILTERED = { directives: false, labels: false, commentOnly: false, demangle: false, libraryCode: false };
const MAIN_FILE = '<source>';

const placeSchema = z.object({ file: z.string().nullish(), line: z.number(), mainsource: z.boolean().optional() });
const linesSchema = z.array(z.object({ text: z.string(), source: placeSchema.optional().catch(undefined) })).catch([]);
const processSchema = z.object({
  code: z.number(),
  timedOut: z.boolean().optional(),
  truncated: z.boolean().optional(),
  stdout: linesSchema,
  stderr: linesSchema,
});
const replySchema = processSchema.extend({
  execTime: z.coerce.number().optional().catch(undefined),
  asm: linesSchema,
  irOutput: z.object({ asm: linesSchema }).optional().catch(undefined),
  ppOutput: z.object({ output: z.string() }).optional().catch(undefined),
  execResult: processSchema
    .extend({ didExecute: z.boolean().optional(), buildResult: processSchema.optional() })
    .optional(),
});
type Reply = z.output<typeof replySchema>;

const textOf = (lines: { text: string }[]): string =>
  stripVTControlCharacters(lines.map(({ text }) => `${text}\n`).join(''));

/** Each request is built in a folder of its own, which is no difference between two listings. */
const listingOf = (asm: Reply['asm']): string =>
  textOf(asm).replace(/"\/[^"\n]{0,200}compiler-explorer-compiler[\w.-]*\/?/g, '"');

async function send(ctx: ExplorerContext, compiler: RemoteCompiler, input: CompileInput, filters: object) {
  const local = LOCAL_ONLY.find((name) => input[name] !== undefined);
  if (local || input.output === 'object' || input.output === 'executable')
    throw toolFailure(
      'INVALID_INPUT',
      `${local ? `"${local}"` : `Output "${input.output}"`} needs an installed compiler, and ${compiler.id} is remote.`,
      'Leave it out, or choose an installed compiler.',
    );
  if (input.execute && !compiler.supportsExecute)
    throw toolFailure('UNAVAILABLE', `The instance cannot run programs of ${compiler.id}.`, 'Leave out "execute".');
  const known = input.libraries?.length ? await remoteLibraries(ctx, compiler.lang) : [];
  const variables = Object.entries(input.env ?? {}).map(([name, value]) => ({ name, value }));
  const reply = await request(ctx, `/api/compiler/${encodeURIComponent(compiler.id)}/compile`, {
    source: await sourceTextOf(ctx, input),
    lang: remoteLanguage(compiler.lang),
    // It would otherwise repeat an earlier run's output.
    bypassCache: input.execute ? 2 : 0,
    options: {
      userArguments: optionsTextOf(input),
      filters: { ...filters, execute: Boolean(input.execute) },
      libraries: (input.libraries ?? []).map((library) => matchLibrary(ctx, known, library)),
      executeParameters: {
        args: input.args ?? [],
        stdin: input.stdin ?? '',
        runtimeTools: variables.length > 0 ? [{ name: 'env', options: variables }] : [],
      },
      compilerOptions: {
        ...(input.output === 'ir' && { produceIr: { filterDebugInfo: true } }),
        ...(input.output === 'preprocessed' && { producePp: { 'filter-headers': false } }),
      },
    },
  });
  if (reply === undefined)
    throw toolFailure('NOT_FOUND', `The instance no longer has ${compiler.id}.`, 'Choose another compiler.');
  return shaped(replySchema, reply);
}

function describe(ctx: ExplorerContext, compiler: RemoteCompiler, input: CompileInput, reply: Reply): Compiled {
  const linked = reply.execResult?.buildResult;
  const { code, timedOut, stdout, stderr } = reply.code === 0 && linked?.code ? linked : reply;
  const diagnostics = parseDiagnostics(textOf(stderr));
  const error = diagnostics.find(({ severity }) => severity === 'error');
  const said = error ? formatDiagnostic(error) : textOf(stderr).split('\n')[0] || `it ended with status ${code}`;
  // A fault of the server's own comes as an ordinary reply.
  if (code === -1 && !timedOut && said.startsWith('Internal Compiler Explorer error'))
    throw toolFailure('TOOL_FAILED', said.slice(0, 300), 'Try again, or tell whoever runs the instance.');
  if (reply.truncated) ctx.noteLimitation("The instance cut the compiler's messages short.");
  return {
    compiler: compiler.id,
    remote: true,
    build: `${compiler.id} ${optionsTextOf(input)}`.trim().concat(` on ${instanceUrl(ctx)}`),
    compileTimeMs: reply.execTime,
    failure: timedOut ? 'the instance stopped the compiler (timeout limit)' : code === 0 ? undefined : said,
    unfinished: timedOut,
    crash: code === 0 ? undefined : /internal compiler error.*|PLEASE submit a bug report/.exec(textOf(stderr))?.[0],
    diagnostics,
    stdout: textOf(stdout),
    stderr: textOf(stderr),
  };
}

function runOf(ctx: ExplorerContext, run: Reply['execResult']): Compiled['run'] {
  if (!run?.didExecute) {
    const reason = textOf(run?.stderr ?? []).trim() || 'it gave no reason';
    throw toolFailure('UNAVAILABLE', `The instance did not run the program: ${reason}`, 'Use an installed compiler.');
  }
  const stderr = textOf(run.stderr);
  const stoppedBy = run.timedOut ? 'timeout' : run.truncated ? 'output' : undefined;
  const named = /^Program terminated with signal:? (SIG\w+)/m.exec(stderr)?.[1];
  const signal = stoppedBy ? null : (named ?? (run.code === -1 ? 'an unnamed signal' : null));
  if (signal && !named) ctx.noteLimitation('The instance does not say which signal ended a program.');
  return { exitCode: stoppedBy || signal ? null : run.code, signal, stoppedBy, stdout: textOf(run.stdout), stderr };
}

/** The compiler's own listing, which is needed to tell its functions apart. */
export async function remoteListing(ctx: ExplorerContext, compiler: RemoteCompiler, input: CompileInput) {
  const reply = await send(ctx, compiler, input, { ...DEFAULT_FILTERS, ...UNFILTERED });
  if (withoutCutMark(reply.asm).isCut)
    throw cutFailure(`the assembly of ${compiler.id} short, and all of it is needed`);
  return { compiled: describe(ctx, compiler, input, reply), text: listingOf(reply.asm) };
}

async function show(
  ctx: ExplorerContext,
  compiler: RemoteCompiler,
  input: CompileInput,
  filters: AllFilters,
  reply: Reply,
  isCut = false,
): Promise<Shown> {
  if (input.output === 'ir' || input.output === 'preprocessed') {
    const text = input.output === 'ir' ? reply.irOutput && textOf(reply.irOutput.asm) : reply.ppOutput?.output;
    if (text) return showText(ctx, text, input.output, { ...input, language: compiler.lang });
    throw toolFailure('UNAVAILABLE', `${compiler.id} gives no ${input.output} output.`, 'Choose another compiler.');
  }
  const source = input.sourceLines ? (await sourceTextOf(ctx, input)).split('\n') : undefined;
  const isMain = (file: string) => file === MAIN_FILE || /(^|\/)example\.\w+$/.test(file);
  const sourceText =
    source && (({ file, line }: { file: string; line: number }) => (isMain(file) ? source[line - 1] : undefined));
  if (input.function) {
    const plain = { ...input, execute: false, flags: [...(input.flags ?? []), '-O0'] };
    return showAssembly(ctx, listingOf(reply.asm), {
      filters: { ...filters, libraryCode: false },
      function: input.function,
      sourceText,
      mainFile: MAIN_FILE,
      // A function that a cut listing lacks need not have been inlined.
      unoptimised: async () => (isCut ? '' : (await remoteListing(ctx, compiler, plain)).text),
    });
  }
  const lines = reply.asm.map(({ text, source: place }) => ({
    text,
    source: place?.line
      ? { file: place.mainsource ? MAIN_FILE : (place.file ?? MAIN_FILE), line: place.line }
      : undefined,
  }));
  const text = interleave(lines, sourceText);
  ctx.saveView('asm', `${text}\n`);
  return { what: `${counted(lines.length, 'line')} of assembly`, text, view: 'asm' };
}

/** As `show`, for an output that the instance may have cut short. */
async function showWhatCame(
  ctx: ExplorerContext,
  compiler: RemoteCompiler,
  input: CompileInput,
  filters: AllFilters,
  reply: Reply,
): Promise<Shown> {
  const isIr = input.output === 'ir';
  const { lines, isCut } = withoutCutMark(isIr ? (reply.irOutput?.asm ?? []) : reply.asm);
  if (!isCut || input.output === 'preprocessed') return show(ctx, compiler, input, filters, reply);

  const cut = `the ${isIr ? 'IR' : 'assembly'} short after ${counted(lines.length, 'line')}`;
  const missing = cutFailure(input.function ? `${cut}, and no whole "${input.function}" is among them` : cut);
  const asm = input.function ? wholeFunctions(lines) : lines;
  if (asm.length === 0) throw missing;
  const shown = await show(ctx, compiler, input, filters, { ...reply, asm, irOutput: { asm } }, true).catch(
    (error: unknown) => {
      throw isFailure(error, 'NOT_FOUND') ? missing : error;
    },
  );
  const lost = input.function ? 'Other functions of this name may have come later' : 'The rest is in no view';
  ctx.noteLimitation(`The instance cut ${cut}. ${lost}. ${CUT_FIX}`);
  return input.function ? shown : { ...shown, what: `${shown.what} (the instance cut the rest)`, isCut };
}

export async function compileRemotely(
  ctx: ExplorerContext,
  input: CompileInput,
  filters: AllFilters,
  compiler: RemoteCompiler,
): Promise<Compiled> {
  const reply = await send(ctx, compiler, input, input.function ? { ...filters, ...UNFILTERED } : filters);
  const compiled = describe(ctx, compiler, input, reply);
  if (compiled.failure) return compiled;
  const shown = await showWhatCame(ctx, compiler, input, filters, reply);
  return { ...compiled, shown, run: input.execute ? runOf(ctx, reply.execResult) : undefined };
}
