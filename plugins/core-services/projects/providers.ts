import { type Context, isFailure, messageOf, type Provision, toolFailure } from 'ce-kit/plugin';
import type { BuildSystem, ProjectProvider } from 'ce-kit/toolchain';

export function isBuildSystem(provision: Provision<ProjectProvider>): provision is Provision<BuildSystem> {
  const { open, name, sourceMarks, buildMarks } = provision.provider as Partial<BuildSystem>;
  return (
    typeof open === 'function' && typeof name === 'string' && Array.isArray(sourceMarks) && Array.isArray(buildMarks)
  );
}

/** A build system whose faults name its plugin. Every search describes folders, so a fault there must stop no call. */
export function guardedSystem(ctx: Context<unknown>, { plugin, provider }: Provision<BuildSystem>): BuildSystem {
  const { name, aliases, rank, sourceMarks, buildMarks, partMarks, readsOnly, takesCommands } = provider;
  const blame = (what: string, error: unknown) => `The plugin ${plugin} failed to ${what}: ${messageOf(error)}`;
  function orElse<Value>(what: string, ask: () => Value, fallback: Value): Value {
    try {
      return ask();
    } catch (error) {
      ctx.noteLimitation(blame(what, error));
      return fallback;
    }
  }
  return {
    ...{ name, aliases, rank, sourceMarks, buildMarks, partMarks, readsOnly, takesCommands },
    resolve: (request, dependsOn) => provider.resolve(request, dependsOn),
    describeBuild: (buildDir, watch) =>
      orElse(`read ${buildDir}`, () => provider.describeBuild(buildDir, watch), { configurations: [] }),
    namedBuilds: (sourceDir, watch) =>
      orElse(`read ${sourceDir}`, () => provider.namedBuilds?.(sourceDir, watch) ?? [], []),
    keptBuild:
      provider.keptBuild &&
      ((sourceDir) => orElse(`find its build of ${sourceDir}`, () => provider.keptBuild?.(sourceDir) ?? '', '')),
    async open(place) {
      try {
        return await provider.open(place);
      } catch (error) {
        if (isFailure(error)) throw error;
        const fix = 'Correct the plugin, or switch it off in the config.';
        throw toolFailure('TOOL_FAILED', blame(`open ${place.buildDir ?? place.sourceDir}`, error), fix);
      }
    },
  };
}
