import { type Context, z } from 'ce-kit/plugin';
import { DEMANGLER, type LoopObstacle, type Remark, sourceNameOf } from 'ce-kit/toolchain';
import { addTo } from '../../../src/util/collections.ts';
import { displayPath } from '../../../src/util/paths.ts';
import { counted } from '../../../src/util/wording.ts';
import { ADVICE } from './advice.ts';
import { remedySchema, type Unblocking } from './remedies.ts';

export const kindSchema = z.enum(['done', 'missed', 'analysis']);
export const remarkSchema = z.object({
  kind: kindSchema,
  pass: z.string(),
  message: z.string(),
  vectorized: z.boolean().optional().describe('Set on the verdict on a loop'),
  cause: z.enum(Object.keys(ADVICE) as LoopObstacle[]).optional(),
  inOrder: z.boolean().optional().describe('Vectorised, but its sum is still added one element at a time'),
  unblockedBy: z.array(remedySchema).optional().describe('What was seen to vectorise it. Empty when nothing tried did'),
  reasons: z.array(z.string()).optional(),
  function: z.string().optional(),
  file: z.string().optional(),
  line: z.int().optional(),
  column: z.int().optional(),
  count: z.int().optional().describe('Times it was made, if more than once'),
});
export type Shown = z.output<typeof remarkSchema>;

export async function forReader(ctx: Context<unknown>, remarks: (Remark & { count?: number })[]): Promise<Shown[]> {
  const demangler = await ctx.use(DEMANGLER);
  const names = await demangler.demangle(
    remarks.flatMap(({ symbol = '', message }) => [symbol, ...demangler.mangledIn(message)]),
  );
  return remarks.map(({ symbol, callee, reasons = [], ...remark }) => ({
    ...remark,
    message: demangler.withNames(remark.message, names),
    reasons: reasons.map(({ message, line }) => (line && line !== remark.line ? `line ${line}: ${message}` : message)),
    function: symbol && (names.get(symbol) ?? symbol),
    file: remark.file && displayPath(remark.file, ctx.host.cwd),
  }));
}

export function linesOf(remark: Shown, paint: (text: string) => string = String): string {
  const { file, line, kind, pass, message, cause, count, reasons = [] } = remark;
  const where = remark.function ? ` in ${sourceNameOf(remark.function)}` : '';
  const head = `${file ? `${file}:${line ?? 0}: ` : ''}${paint(kind)} [${pass}]${where}: ${message}${cause ? ` (${cause})` : ''}`;
  const tried = [
    ...(remark.inOrder ? ['its sum is still added in order'] : []),
    ...(remark.unblockedBy ?? []).map(({ change }) => `unblocked by ${change}`),
  ];
  return [count ? `${head} (${count} times)` : head, ...[...reasons, ...tried].map((reason) => `    ${reason}`)].join(
    '\n',
  );
}

const placeOf = ({ file, line }: Shown): string => `${file}:${line}`;

const remediesText = (remedies: Unblocking[]): string =>
  `${remedies.map(({ change }) => change).join(', or ')}. ${[...new Set(remedies.flatMap(({ warning }) => warning ?? []))].join(' ')}`.trim();

/** What was seen to work, or else what the compiler's reason suggests. Loops with the same advice share a line. */
export function adviceOn(remarks: Shown[]): string[] {
  const places = new Map<string, string[]>();
  for (const remark of remarks) {
    const { cause, unblockedBy } = remark;
    const untried =
      cause &&
      `the loop stays scalar because ${ADVICE[cause]}.${unblockedBy ? ' No remedy that was tried vectorises it.' : ''}`;
    const advice = unblockedBy?.length
      ? `the loop was vectorised when tried with ${remediesText(unblockedBy)}`
      : untried;
    if (advice) addTo(places, advice, placeOf(remark));
  }
  return [...places].map(([advice, where]) => `${[...new Set(where)].slice(0, 6).join(', ')}: ${advice}`);
}

/** A loop counts once, however many copies of it were compiled. It is scalar if any of them is. */
export function describeLoops(remarks: Shown[]): string {
  const verdicts = remarks.filter(({ vectorized }) => vectorized !== undefined);
  const scalar = verdicts.filter(({ vectorized }) => !vectorized);
  const count = (loops: Shown[]) => new Set(loops.map((loop) => `${placeOf(loop)}:${loop.column}`)).size;
  const causes = scalar.length > 0 ? ` (${[...new Set(scalar.map(({ cause }) => cause))].join(', ')})` : '';
  const freed = count(scalar.filter(({ unblockedBy }) => unblockedBy?.length));
  return verdicts.length === 0
    ? ''
    : `; ${counted(count(verdicts) - count(scalar), 'loop')} vectorized, ${count(scalar)} left scalar${causes}${freed > 0 ? `, of which ${freed} can be unblocked` : ''}`;
}
