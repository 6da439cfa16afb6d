import { basename } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type Missed, missedSchema, type ProgramInput } from 'ce-kit/toolchain';

const LISTED = 8;

/** What the optimiser missed in a function, or `within` some of its lines, with verdicts on loops first. */
export async function missedRemarks(
  ctx: Context<unknown>,
  source: ProgramInput,
  wanted: string,
  within?: { file: string; span: [first: number, last: number] },
): Promise<{ remarks?: Missed[]; unknowns: string[] }> {
  const input = { ...source, function: wanted, kind: 'missed' as const, limit: 10_000, remedies: false };
  const { result, error, summary, evidenceId } = await ctx.call('opt_remarks', input);
  if (!result || error) return { unknowns: [`There are no remarks: ${summary}`] };
  // Text given as `source` lies in another folder for each call, so only names can be compared.
  const isNear = ({ file = '', line = 0 }: Missed) =>
    !within || (basename(file) === basename(within.file) && line >= within.span[0] && line <= within.span[1]);
  const near = result.remarks.filter(isNear).sort((a, b) => Number(!a.cause) - Number(!b.cause));
  return {
    remarks: near.slice(0, LISTED).map((remark) => missedSchema.parse(remark)),
    unknowns: near.length > LISTED ? [`${near.length - LISTED} more missed remarks are in ${evidenceId}.`] : [],
  };
}
