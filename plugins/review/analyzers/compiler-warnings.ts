import { devNull } from 'node:os';
import { resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import {
  type Analysis,
  type Compiler,
  type Diagnostic,
  describeFailure,
  PROGRAMS,
  REGISTRY,
  type StaticFinding,
  type Unit,
} from 'ce-kit/toolchain';
import { removeQuietly } from '../../../src/util/store.ts';
import { droppingRejected } from './flags.ts';

function findingsOf(diagnostics: Diagnostic[], directory: string): StaticFinding[] {
  const placed = ({ file, line, column, message }: Diagnostic) =>
    file && line
      ? [{ file: resolve(directory, file), line, column, message: message.replace(/ \[CWE-\d+\]$/, '') }]
      : [];
  return diagnostics
    .filter(({ severity }) => severity === 'warning')
    .flatMap((warning) =>
      placed(warning).map((place) => ({
        ...place,
        check: warning.flag?.replace(/=$/, '') ?? '-Wdefault',
        notes: warning.notes?.flatMap(placed),
      })),
    );
}

/** What `compiler` warns of in a unit, with exactly that unit's flags. */
export async function warningsOf(ctx: Context<unknown>, compiler: Compiler, unit: Unit): Promise<Analysis> {
  const folder = ctx.scratch('warnings');
  const { output = 'syntax', plainFlags } = (await (await ctx.use(REGISTRY)).familyOf(compiler)).warningPass ?? {};
  const programs = await ctx.use(PROGRAMS);
  // Only the first header can be replaced by a precompiled one, which may be older than its source.
  const first = compiler.takesGnuFlags ? ['-include', devNull] : [];
  const { build, limitations } = await droppingRejected(
    [...first, ...unit.flags, ...(plainFlags?.(compiler) ?? [])],
    async (flags) => {
      const build = await programs.compile(compiler, { ...unit, flags }, output, { folder, env: { LC_ALL: 'C' } });
      const errors = build.diagnostics.filter(({ severity, file }) => severity === 'error' && !file);
      return { build, errors: errors.map(({ message }) => message) };
    },
  );
  removeQuietly(folder);
  return {
    findings: findingsOf(build.diagnostics, unit.directory),
    incomplete: build.success ? undefined : describeFailure(build),
    limitations,
    output: build.process.stderr,
  };
}
