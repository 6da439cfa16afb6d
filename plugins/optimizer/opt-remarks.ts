import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { BUILDS, type Context, defineTool, pageArguments, pageFields, pageOf, type Terminal, z } from 'ce-kit/plugin';
import {
  DEMANGLER,
  isSameFile,
  type LoopObstacle,
  levelOf,
  noSuchFunction,
  originOf,
  PROGRAMS,
  type Program,
  type Remark,
  type Subject,
  sourceArguments,
  sourceNameOf,
} from 'ce-kit/toolchain';
import { displayPath, isInside } from '../../src/util/paths.ts';
import { counted } from '../../src/util/wording.ts';
import { ADVICE } from './remarks/advice.ts';
import { aboutLine, inReadingOrder, withCounts } from './remarks/select.ts';
import { supportOf } from './support.ts';

const kindSchema = z.enum(['done', 'missed', 'analysis']);
const remarkSchema = z.object({
  kind: kindSchema,
  pass: z.string(),
  message: z.string(),
  vectorized: z.boolean().optional().describe('Set on the verdict on a loop'),
  cause: z.enum(Object.keys(ADVICE) as LoopObstacle[]).optional(),
  reasons: z.array(z.string()).optional(),
  function: z.string().optional(),
  file: z.string().optional(),
  line: z.int().optional(),
  column: z.int().optional(),
  count: z.int().optional().describe('Times it was made, if more than once'),
});
type Shown = z.output<typeof remarkSchema>;

/** The remarks made while compiling a function, and those that name it, as an inliner's do. */
async function inFunction(ctx: Context<unknown>, subject: Subject, remarks: Remark[], wanted: string) {
  const ir = await (await supportOf(ctx, subject.compiler, 'emitIr'))(subject);
  const demangler = await ctx.use(DEMANGLER);
  const all = await demangler.named(ir.functions);
  const programs = await ctx.use(PROGRAMS);
  const chosen = await programs.functionsMeant(subject, all, wanted);
  if (chosen.length === 0) throw noSuchFunction(wanted, all, subject.unit.file);
  const symbols = new Set(chosen.map(({ symbol }) => symbol));
  const names = new Set(chosen.map(({ name }) => sourceNameOf(name)));
  const mentionsIt = (message: string) => message.split(/[\s(']/).some((word) => names.has(word) || symbols.has(word));
  return remarks.filter(({ symbol, message }) => symbols.has(originOf(symbol ?? '')) || mentionsIt(message));
}

function isUsersOwn({ host }: Context<unknown>, { project, units: [unit] }: Program, { file }: Remark): boolean {
  const folders = [host.projectRoot, dirname(unit.file), project?.sourceDir ?? unit.directory];
  return file === undefined || folders.some((folder) => folder !== '/' && isInside(file, folder));
}

async function forReader(ctx: Context<unknown>, remarks: (Remark & { count?: number })[]): Promise<Shown[]> {
  const demangler = await ctx.use(DEMANGLER);
  const names = await demangler.demangle(
    remarks.flatMap(({ symbol = '', message }) => [symbol, ...demangler.mangledIn(message)]),
  );
  return remarks.map(({ symbol, reasons = [], ...remark }) => ({
    ...remark,
    message: demangler.withNames(remark.message, names),
    reasons: reasons.map(({ message, line }) => (line && line !== remark.line ? `line ${line}: ${message}` : message)),
    function: symbol && (names.get(symbol) ?? symbol),
    file: remark.file && displayPath(remark.file, ctx.host.cwd),
  }));
}

function linesOf(remark: Shown, paint: (text: string) => string = String): string {
  const { file, line, kind, pass, message, cause, count, reasons = [] } = remark;
  const where = remark.function ? ` in ${sourceNameOf(remark.function)}` : '';
  const head = `${file ? `${file}:${line ?? 0}: ` : ''}${paint(kind)} [${pass}]${where}: ${message}${cause ? ` (${cause})` : ''}`;
  return [count ? `${head} (${count} times)` : head, ...reasons.map((reason) => `    ${reason}`)].join('\n');
}

function adviceOn(remarks: Shown[]): string[] {
  return Object.entries(ADVICE).flatMap(([cause, advice]) => {
    const places = new Set(
      remarks.filter((remark) => remark.cause === cause).map(({ file, line }) => `${file}:${line}`),
    );
    return places.size > 0 ? `${[...places].slice(0, 6).join(', ')}: the loop stays scalar because ${advice}.` : [];
  });
}

export const optRemarks = defineTool({
  name: 'opt_remarks',
  description:
    'Show optimisations done and missed, with reasons: why a loop stayed scalar, why a call was not inlined.',
  annotations: BUILDS,
  inputSchema: z.object({
    ...sourceArguments,
    function: z.string().optional().describe('Name or file:line'),
    line: z.int().min(1).optional(),
    kind: kindSchema.optional(),
    pass: z.string().optional().describe('Part of a name'),
    ...pageArguments(40),
  }),
  resultSchema: z.object({ remarks: z.array(remarkSchema), ...pageFields }),
  render: ({ remarks }, terminal: Terminal) =>
    remarks.map((remark) => linesOf(remark, remark.kind === 'done' ? terminal.green : terminal.yellow)).join('\n'),
  async run(input, ctx) {
    const programs = await ctx.use(PROGRAMS);
    const { program, subject, build } = await programs.resolveSubject(input);
    const { unit } = subject;
    const made = await (await supportOf(ctx, subject.compiler, 'remarks'))(subject);
    const all = made.map((remark) => ({ ...remark, file: remark.file && resolve(unit.directory, remark.file) }));

    let chosen = input.function === undefined ? all.filter((remark) => isUsersOwn(ctx, program, remark)) : all;
    const inLibraries = all.length - chosen.length;
    if (input.function !== undefined) chosen = (await inFunction(ctx, subject, all, input.function)) as typeof all;
    if (input.line !== undefined) {
      const inFile = chosen.filter(({ file }) => file !== undefined && isSameFile(file, unit.file));
      chosen = aboutLine(inFile, input.line, readFileSync(unit.file, 'utf8').split(/\r?\n/));
    }
    const wanted = chosen.filter(
      ({ kind, pass }) => (input.kind ?? kind) === kind && pass.toLowerCase().includes(input.pass?.toLowerCase() ?? ''),
    );
    const shown = await forReader(ctx, inReadingOrder(withCounts(wanted)));
    ctx.saveView('remarks', shown.map((remark) => `${linesOf(remark)}\n`).join(''));

    const { items, ...page } = pageOf(shown, input);
    const loops = shown.filter(({ vectorized }) => vectorized !== undefined);
    const scalar = loops.filter(({ vectorized }) => !vectorized);
    const causes = scalar.length > 0 ? ` (${[...new Set(scalar.map(({ cause }) => cause))].join(', ')})` : '';
    const onLoops = `; ${counted(loops.length - scalar.length, 'loop')} vectorized, ${scalar.length} left scalar${causes}`;
    const silent = `No loop has a verdict. The vectoriser may be off at ${levelOf(unit.flags)}, and it never sees a loop that was unrolled, replaced or removed.`;
    return {
      summary: `${counted(shown.length, 'remark')} from ${build}${loops.length > 0 ? onLoops : ''}.`,
      targetTriple: subject.compiler.target,
      inferred: adviceOn(items),
      limitations: chosen.some(({ vectorized }) => vectorized !== undefined) ? [] : [silent],
      coverage:
        inLibraries > 0 && input.line === undefined
          ? [`${counted(inLibraries, 'remark')} on code in other folders' headers left out; "function" includes them.`]
          : [],
      result: { remarks: items, ...page },
    };
  },
});

declare module 'ce-kit/plugin' {
  interface Tools {
    opt_remarks: typeof optRemarks;
  }
}
