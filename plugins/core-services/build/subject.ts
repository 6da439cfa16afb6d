import { type Context, toolFailure } from 'ce-kit/plugin';
import { type Compiler, describeFailure, type Subject, type Unit } from 'ce-kit/toolchain';
import { compileUnit } from './build.ts';

/** A file, ready for a family to compile again with flags of its own. */
export function subjectOf(ctx: Context<unknown>, programCompiler: Compiler, unit: Unit): Subject {
  const compiler = unit.compiler ?? programCompiler;
  return {
    compiler,
    unit,
    async compile(output, flags, { mayFail = false } = {}) {
      const build = await compileUnit(ctx, compiler, { ...unit, flags: [...unit.flags, ...flags] }, output);
      if (build.success || mayFail) return build;
      ctx.saveView('stderr', build.process.stderr);
      const message = `${compiler.name} did not compile ${unit.file}: ${describeFailure(build)}`;
      if (build.process.stoppedBy)
        throw toolFailure('TOOL_FAILED', message, 'Try a smaller file, or raise "limits" in config.');
      if (!build.crash) throw toolFailure('INVALID_INPUT', message, 'Correct the source or the flags.');
      const hint = ctx.isListed('bisect_passes') ? ' bisect_passes looks for the pass that crashes.' : '';
      throw toolFailure('TOOL_FAILED', message, `Try a lower level or another compiler.${hint}`);
    },
  };
}
