import { type Context, toolFailure } from 'ce-kit/plugin';
import { REVISIONS } from 'ce-kit/toolchain';

export type Side = 'old' | 'new' | 'skip';

/** Drives git's own bisection. Gives the first new commit, or the several it may be when those between were skipped. */
export async function searchHistory(
  ctx: Context<unknown>,
  folder: string,
  ends: Record<'old' | 'new', string>,
  judge: (commit: string) => Promise<Side>,
): Promise<string[]> {
  const revisions = await ctx.use(REVISIONS);
  const listed = async (args: string[]) => (await revisions.git(folder, args)).split('\n').filter(Boolean);
  const marked = (prefix: string) => listed(['for-each-ref', '--format=%(objectname)', `refs/bisect/${prefix}-*`]);
  await revisions.tryGit(folder, [
    'bisect',
    'start',
    '--no-checkout',
    '--term-old=old',
    '--term-new=new',
    ends.new,
    ends.old,
    '--',
  ]);
  const judged = new Set(Object.values(ends));
  for (;;) {
    // The state is read from git's refs, since its messages are translated.
    const left = await listed(['rev-list', 'refs/bisect/new', '--not', ...(await marked('old'))]);
    if (left.every((commit) => judged.has(commit))) return left;
    const commit = await revisions.commitOf(folder, 'BISECT_HEAD');
    if (judged.has(commit))
      throw toolFailure(
        'TOOL_FAILED',
        `git bisect did not move on from ${commit}.`,
        'Choose ends on one line of history.',
      );
    judged.add(commit);
    await revisions.tryGit(folder, ['bisect', await judge(commit), commit]);
  }
}
