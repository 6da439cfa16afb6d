import { dirname } from 'node:path';
import { findRepository, isInside } from '../util/paths.ts';
import { type ConfigFile, findProjectConfig, readConfig } from './find.ts';
import { type Approval, approvalFor, isApproved } from './trust.ts';

export interface Project {
  root: string;
  config?: ConfigFile;
  /** What `ce-kit trust` grants here. */
  approvals(): Approval[];
  configTrusted: boolean;
  /** Whether its own programs may run. */
  trusted: boolean;
}

/** The project around `cwd`. A clone under a folder with a config obeys that config, but does not share its trust. */
export async function findProject(cwd: string, home: string, namedConfig: string | undefined): Promise<Project> {
  // A config that another one replaces still marks the top of the project, even when it is broken.
  const config = await findProjectConfig(cwd).catch((error: { filepath?: string }) => {
    if (!namedConfig || !error.filepath) throw error;
    return { path: error.filepath, sha256: '', config: {} };
  });
  const repository = findRepository(cwd);
  const configDir = config && dirname(config.path);
  const root = configDir && !(repository && isInside(repository, configDir)) ? configDir : (repository ?? cwd);
  if (namedConfig) {
    const trusted = isInside(dirname(namedConfig), root) || isApproved(home, root, undefined);
    return { root, config: await readConfig(namedConfig), approvals: () => [], configTrusted: true, trusted };
  }
  const parts: [string, ConfigFile | undefined][] = [[configDir ?? root, config]];
  if (configDir && configDir !== root) parts.push([root, undefined]);
  const approved = parts.map(([folder, file]) => isApproved(home, folder, file));
  return {
    root,
    config,
    approvals: () => parts.map(([folder, file]) => approvalFor(folder, file)),
    configTrusted: approved[0] === true,
    trusted: approved.every(Boolean),
  };
}
