import { resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import type { Build, Diagnostic, Program, Project, ProjectBuild, Variant } from 'ce-kit/toolchain';
import { sourceLineOf } from '../../../src/util/source-line.ts';

function completed(diagnostics: Diagnostic[], directory: string): Diagnostic[] {
  return diagnostics
    .map(({ origin, ...rest }) => ({
      ...(origin && {
        origin: { ...origin, text: sourceLineOf(resolve(directory, origin.file), origin.line) ?? origin.text },
      }),
      ...rest,
    }))
    .toSorted((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
}

export const diagnostics = (_ctx: Context<unknown>) => ({
  ofProgram: async (program: Program, build: Build) =>
    completed(build.diagnostics, (build.failedUnit ?? program.units[0]).directory),
  ofProject: async (_project: Project | Variant, build: ProjectBuild) => completed(build.diagnostics, build.buildDir),
});
