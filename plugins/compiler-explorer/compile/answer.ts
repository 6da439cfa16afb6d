import type { Answer, Context, Limit } from 'ce-kit/plugin';
import { describeEnding } from 'ce-kit/toolchain';
import { counted } from '../../../src/util/wording.ts';
import type { Compiled, CompileInput, CompileResult } from './schema.ts';

const ASM_LINES = 500;
const STREAM_LINES = 100;

/** Cuts texts to their caps. The rest of each is in a view, which `notes` names. */
function cutter(ctx: Context<unknown>, notes: string[]) {
  return (text: string, cap: number, view: string, isSaved = false) => {
    let [total, end] = [0, text.length];
    for (let at = 0; at < text.length; at = text.indexOf('\n', at) + 1 || text.length) if (total++ === cap) end = at;
    if (total <= cap) return { text, truncated: false, total };
    if (!isSaved) ctx.saveView(view, text);
    notes.push(`${cap} of ${total} lines are shown; inspect_evidence_view pages the view ${view} from offset ${cap}.`);
    return { text: text.slice(0, end - 1), truncated: true, total };
  };
}

function summarise({ build, failure, crash, unfinished, shown, run, diagnostics }: Compiled): string {
  if (failure) return `${build}: ${crash || unfinished ? '' : 'does not compile: '}${failure}`;
  const warnings = diagnostics.filter(({ severity }) => severity === 'warning').length;
  const warned = warnings > 0 ? `, with ${counted(warnings, 'warning')}` : '';
  if (!run) return `${build} gave ${shown?.what}${warned}.`;
  const ending = describeEnding({ ...run, stoppedBy: run.stoppedBy as Limit | undefined });
  const verdict = run.passed === undefined ? '' : `, so the test ${run.passed ? 'passed' : 'failed'}`;
  return `Built by ${build}${warned}, the program ${ending}${verdict}.`;
}

export function answerOf(ctx: Context<unknown>, input: CompileInput, compiled: Compiled): Answer<CompileResult> {
  const { compiler, remote, failure, crash, compileTimeMs, diagnostics, shown, run, cachePaths } = compiled;
  const limitations: string[] = [];
  const cut = cutter(ctx, limitations);
  const streams = ({ stdout, stderr }: { stdout: string; stderr: string }, prefix: string) => {
    const out = cut(stdout, input.maxStdoutLines ?? STREAM_LINES, `${prefix}stdout`);
    const err = cut(stderr, input.maxStderrLines ?? STREAM_LINES, `${prefix}stderr`);
    return {
      stdout: out.text,
      stderr: err.text,
      ...(out.truncated && { stdoutTruncated: true, stdoutTotalLines: out.total }),
      ...(err.truncated && { stderrTruncated: true, stderrTotalLines: err.total }),
    };
  };
  const messages = streams(compiled, '');
  if (!messages.stderrTruncated && diagnostics.some(({ folded }) => folded)) ctx.saveView('stderr', compiled.stderr);
  const asm =
    shown?.text === undefined
      ? undefined
      : cut(shown.text, input.maxAsmLines ?? ASM_LINES, shown.view ?? 'function', shown.view !== undefined);
  return {
    summary: summarise(compiled),
    status: compiled.unfinished ? 'inconclusive' : 'ok',
    problem: failure !== undefined || (run !== undefined && !(run.passed ?? run.exitCode === 0)),
    result: {
      success: failure === undefined,
      compiler,
      remote,
      crashed: crash !== undefined,
      crashSignature: crash,
      compileTimeMs,
      ...(asm && { asm: asm.text, asmTruncated: asm.truncated || shown?.isCut === true, asmTotalLines: asm.total }),
      functions: shown?.functions,
      inlinedInto: shown?.inlinedInto,
      sizes: shown?.sizes,
      diagnostics,
      ...messages,
      execution: run && { ...run, ...streams(run, 'run-') },
    },
    limitations,
    inferred: shown?.inlinedInto && ['The function has code at -O0 and none of its own with these flags.'],
    targetTriple: compiled.targetTriple,
    cache: cachePaths && { paths: cachePaths },
  };
}
