import { type Binary, type Context, didYouMean, toolFailure } from 'ce-kit/plugin';
import { type AsmLine, type Compiler, instructionSetOf, REGISTRY } from 'ce-kit/toolchain';
import { isCall } from './loops.ts';
import { instructionsIn } from './region.ts';
import { parseReport, type Report } from './report.ts';

/** Enough passes that filling the pipeline once adds next to nothing to each. */
const PASSES = { most: 1000, fewest: 20, instructions: 50_000 };

export interface Machine {
  mca: Binary;
  triple: string;
  cpu: string;
}

export const isX86 = (triple: string): boolean => ['amd64', 'x86'].includes(instructionSetOf(triple));

/** Fills in this machine's triple and processor, and refuses a processor that llvm-mca has never heard of. */
export async function machineOf(
  ctx: Context<unknown>,
  wanted: Partial<Machine>,
  compiler?: Compiler,
): Promise<Machine> {
  const registry = await ctx.use(REGISTRY);
  const clang = [compiler, ...(await registry.installed())].find((candidate) => candidate?.family === 'clang');
  const mca = (await ctx.findBinary('llvm-mca', { near: clang?.drivers.c?.binary })) ?? (await ctx.binary('llvm-mca'));
  const { stdout } = await ctx.exec(mca, ['--version'], { quiet: true });
  const [hostTriple = '', hostCpu = ''] = [/Default target: (\S+)/, /Host CPU: (\w\S*)/].map(
    (field) => field.exec(stdout)?.[1],
  );
  const triple = wanted.triple ?? hostTriple;
  const isNative = instructionSetOf(triple) === instructionSetOf(hostTriple);
  const cpu = wanted.cpu && wanted.cpu !== 'native' ? wanted.cpu.toLowerCase() : isNative ? hostCpu : '';

  const help = await ctx.exec(mca, [`-mtriple=${triple}`, '-mcpu=help'], { stdin: '', quiet: true });
  const known = (help.stdout + help.stderr)
    .split('\n')
    .flatMap((line) => /^ {2}(\S+) {1,80}- Select the /.exec(line)?.[1] ?? []);
  if (known.length === 0)
    throw toolFailure(
      'INVALID_INPUT',
      `llvm-mca does not know the target ${triple}.`,
      'Give a triple such as aarch64-linux-gnu.',
    );
  if (known.includes(cpu)) return { mca, triple, cpu };
  throw toolFailure(
    'INVALID_INPUT',
    cpu ? `llvm-mca knows no processor "${cpu.slice(0, 80)}" for ${triple}.` : `Code for ${triple} needs "cpu".`,
    `${didYouMean(cpu, known)}"${mca.path} -mtriple=${triple} -mcpu=help" lists them.`,
  );
}

export async function simulate(
  ctx: Context<unknown>,
  lines: AsmLine[],
  { mca, triple, cpu }: Machine,
  passes: number | undefined,
): Promise<Report> {
  // llvm-mca would charge a made-up 100 cycles for each call.
  const kept = lines.filter((line) => !isCall(line));
  const count = instructionsIn(kept).length;
  const isIntel = isX86(triple) && !kept.some(({ code }) => /%\w/.test(code));
  const stdin = [...(isIntel ? ['.intel_syntax noprefix'] : []), ...kept.map(({ code }) => code), ''].join('\n');
  const iterations =
    passes ?? Math.max(PASSES.fewest, Math.min(PASSES.most, Math.floor(PASSES.instructions / (count || 1))));
  const args = [`-mtriple=${triple}`, `-mcpu=${cpu}`, `-iterations=${iterations}`, '-bottleneck-analysis'];
  const { stdout, stderr } = await ctx.exec(mca, args, { stdin });
  ctx.saveView('region.s', stdin);
  ctx.saveView('llvm-mca.txt', stdout + stderr);
  // It goes on after a line that it cannot read, and would report on the rest as if that were all.
  const report = stderr.includes('error:') ? undefined : parseReport(stdout);
  if (report) return report;
  const complaint = stderr
    .split('\n')
    .filter((line) => line.trim() && !line.includes('warning:'))
    .slice(0, 2)
    .join(' ')
    .replace(/\s+/g, ' ');
  throw toolFailure(
    'INVALID_INPUT',
    `llvm-mca cannot simulate this on ${cpu}: ${complaint.slice(0, 300) || 'it gave no report'}`,
    'Check the assembly and its "triple", or name a "cpu" that has these instructions.',
  );
}
