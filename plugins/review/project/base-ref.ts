import type { Context } from 'ce-kit/plugin';
import { REVISIONS } from 'ce-kit/toolchain';

const DEFAULT_BRANCHES = ['origin/HEAD', 'origin/main', 'origin/master', 'main', 'master', 'origin/trunk', 'trunk'];

const fullName = (branch: string): string => `refs/${branch.startsWith('origin/') ? 'remotes' : 'heads'}/${branch}`;

/** The pull request's base on GitHub or GitLab, else the default branch, if there is one. */
export async function defaultBaseRef(ctx: Context<unknown>, root: string): Promise<string | undefined> {
  const target = process.env.GITHUB_BASE_REF || process.env.CI_MERGE_REQUEST_TARGET_BRANCH_NAME;
  const candidates = target ? [`origin/${target}`, target] : DEFAULT_BRANCHES;
  const revisions = await ctx.use(REVISIONS);
  const listing = await revisions.git(root, [
    'for-each-ref',
    '--format=%(refname) %(symref:short)',
    ...candidates.map(fullName),
  ]);
  const leadsTo = new Map(listing.split('\n').map((line) => line.split(' ') as [string, string]));
  const found = candidates.find((branch) => leadsTo.has(fullName(branch)));
  // A base that was not fetched is still the base: asking for it gives the command that fetches it.
  return found ? leadsTo.get(fullName(found)) || found : target ? candidates[0] : undefined;
}
