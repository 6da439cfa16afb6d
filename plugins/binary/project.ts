import { type Context, didYouMean, toolFailure } from 'ce-kit/plugin';
import {
  type BuildModel,
  type Compilation,
  formatDiagnostic,
  type ProjectBuild,
  type ProjectTarget,
} from 'ce-kit/toolchain';
import { reachable } from '../../src/util/collections.ts';

export function targetNamed(targets: ProjectTarget[], name: string): ProjectTarget {
  const target = targets.find((each) => each.name === name);
  if (target) return target;
  const names = targets.filter(({ type }) => type !== 'other').map((each) => each.name);
  const choices = `Give "target", one of: ${names.slice(0, 20).join(', ') || 'it has none'}.`;
  throw toolFailure('NOT_FOUND', `The project has no target ${name}.`, `${didYouMean(name, names)}${choices}`);
}

/** The compilations of a target and of the targets that it uses. */
export async function compilationsOf(model: BuildModel, name: string): Promise<Compilation[]> {
  const [targets, all] = await Promise.all([model.targets(), model.commands()]);
  const used = reachable(
    [targetNamed(targets, name).name],
    (each) => targets.find((other) => other.name === each)?.dependencies ?? [],
  );
  return all.filter(({ target }) => target === undefined || target === name || used.has(target));
}

/** `what` follows "The project". */
export function requireBuilt(
  ctx: Context<unknown>,
  { failedStep, diagnostics, logs }: ProjectBuild,
  what: string,
): void {
  if (!failedStep) return;
  const log = logs[failedStep] ?? '';
  const error = diagnostics.find(({ severity }) => severity === 'error');
  const why = error ? formatDiagnostic(error) : log.trim().split('\n').at(-1);
  const view = ctx.saveView('build-log', log);
  throw toolFailure(
    'TOOL_FAILED',
    `The project ${what} did not ${failedStep}: ${why}`,
    `Mend that. The log is ${view}.`,
  );
}
