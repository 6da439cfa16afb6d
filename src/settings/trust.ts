import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { realPathOf, resolveTyped } from '../util/paths.ts';
import { keyOf, sha256 } from '../util/signature.ts';
import { loadState, writeAtomically } from '../util/store.ts';
import type { ConfigFile } from './find.ts';
import { filesUnder, withImports } from './plugin-files.ts';

const TRUST_VERSION = 1;

/** What the user vouched for: a project folder, and the exact config and local plugin files in it. */
export interface Approval {
  version: number;
  root: string;
  files: Record<string, string>;
}

export const isLocalPlugin = (name: string): boolean => /^(\.{1,2}[\\/]|[\\/~]|[A-Za-z]:[\\/])/.test(name);

export function approvalFor(root: string, file: ConfigFile | undefined): Approval {
  const approval = { version: TRUST_VERSION, root: realPathOf(root), files: {} };
  if (!file) return approval;
  const { plugins = [] } = file.config;
  const local = (Array.isArray(plugins) ? plugins : Object.keys(plugins)).filter(isLocalPlugin);
  const folder = realPathOf(dirname(file.path));
  // An edit to a file that a plugin imports changes what runs too.
  const files = withImports(local.flatMap((name) => filesUnder(resolveTyped(folder, name))));
  const code = Object.fromEntries([...files].map(([path, bytes]) => [path, bytes ? sha256(bytes) : 'absent']));
  return { ...approval, files: { [realPathOf(file.path)]: file.sha256, ...code } };
}

const approvalPath = (home: string, root: string): string => join(home, 'trust', `${keyOf(realPathOf(root))}.json`);

export function isApproved(home: string, root: string, file: ConfigFile | undefined): boolean {
  const stored = loadState<Approval>(approvalPath(home, root));
  return stored !== undefined && JSON.stringify(stored) === JSON.stringify(approvalFor(root, file));
}

export function grantTrust(home: string, approval: Approval): void {
  writeAtomically(approvalPath(home, approval.root), JSON.stringify(approval, null, 2));
}

export function revokeTrust(home: string, root: string): void {
  rmSync(approvalPath(home, root), { force: true });
}
