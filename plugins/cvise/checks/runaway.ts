import { basename, join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import {
  ccArguments,
  describeBuild,
  describeEnding,
  type Pair,
  PROGRAMS,
  type Program,
  REGISTRY,
} from 'ce-kit/toolchain';
import { shellLine } from '../../../src/util/shell-words.ts';
import { pathsOfToolchain } from '../toolchain-paths.ts';
import { type Check, firstRefusal, type Refusal, type Test, type Trial } from './check.ts';

export interface Bounds {
  compileTimeoutS: number;
  compileMemoryMb: number;
}

/** A compiler that grows may need longer to reach its limit than one that hangs is given. */
const TIME_FOR_MEMORY = 6;

/** Compiles candidates under a limit on time and on memory, which only a confined process has. */
async function boundedCompiler(ctx: Context<unknown>, program: Program, timeoutS: number, memoryMb: number) {
  const {
    compiler,
    units: [unit],
  } = program;
  const driver = compiler.drivers[unit.language];
  if (!driver)
    throw toolFailure('UNAVAILABLE', `${compiler.name} does not compile ${unit.language}.`, 'Choose another compiler.');
  (await ctx.use(PROGRAMS)).checkUnit(unit);
  const family = await (await ctx.use(REGISTRY)).familyOf(compiler);
  const argsFor = (source: string, outputPath: string) => [
    ...driver.args,
    ...(family.arguments ?? ccArguments)({
      compiler,
      language: unit.language,
      output: 'object',
      source,
      objects: [],
      outputPath,
      flags: unit.flags,
      linkFlags: [],
    }),
  ];
  return {
    run: ({ file, folder, signal }: Trial) =>
      ctx.exec(driver.binary, argsFor(file, join(folder, 'bounded.o')), {
        ...{ cwd: unit.directory, env: { TMPDIR: folder }, timeoutS, signal, quiet: true },
        confine: {
          readable: [unit.directory, ...pathsOfToolchain(program)],
          writable: [folder],
          memoryMb,
          unwatched: true,
        },
      }),
    /** Leaves its status in $?, where 124 is a timeout. */
    shell(fileName: string, limit = '') {
      const words = argsFor('\0source', '\0object').map((word) =>
        word === '\0source'
          ? `"$work"/${shellLine([fileName])}`
          : word === '\0object'
            ? '"$work/bounded.o"'
            : shellLine([word]),
      );
      return `(${limit}compile bounded ${shellLine([unit.directory])} timeout ${timeoutS} ${shellLine([driver.binary.path])} ${words.join(' ')})`;
    },
  };
}

/** The compiler runs past a limit. Where another build stays within both, it must go on doing so. */
export async function runawayTest(
  ctx: Context<unknown>,
  { suspect, reference }: Pair,
  original: Trial,
  kind: 'hang' | 'memory',
  { compileTimeoutS, compileMemoryMb }: Bounds,
): Promise<Test | Refusal> {
  const fileName = basename(original.file);
  const isHang = kind === 'hang';
  const [timeoutS, memoryMb] = isHang
    ? [compileTimeoutS, ctx.host.limits.memoryMb]
    : [compileTimeoutS * TIME_FOR_MEMORY, compileMemoryMb];
  const runaway = await boundedCompiler(ctx, suspect, timeoutS, memoryMb);
  const shows = `takes ${describeBuild(suspect)} more than ${isHang ? `${timeoutS} s` : `${memoryMb} MB`}`;
  const exceeds: Check = {
    name: `it ${shows}`,
    async objection(trial) {
      const run = await runaway.run(trial);
      if (/: (fatal )?error: /.test(run.stderr))
        return `it has an error: ${/.*: (fatal )?error: .*/.exec(run.stderr.slice(0, 20_000))?.[0].slice(0, 200)}`;
      return run.stoppedBy === (isHang ? 'timeout' : 'memory') ? undefined : `the compiler ${describeEnding(run)}`;
    },
    shell: () =>
      isHang
        ? [`${runaway.shell(fileName)}; [ $? = 124 ] || fail`, `grep -q ': error: ' "$work/bounded.log" && fail`]
        : [
            `${runaway.shell(fileName, `ulimit -v ${memoryMb * 1024}; `)} && fail`,
            `grep -Eqi 'out of memory|memory exhausted|bad_alloc|cannot allocate' "$work/bounded.log" || fail`,
          ],
  };
  // Half of each limit, so that the result is not a program that is merely large.
  const modest = await boundedCompiler(ctx, reference, timeoutS / 2, memoryMb / 2);
  const staysWithin: Check = {
    name: `${describeBuild(reference)} compiles it within half of that`,
    async objection(trial) {
      const run = await modest.run(trial);
      return run.exitCode === 0 ? undefined : `the compiler ${describeEnding(run)}`;
    },
    shell: () => [`${modest.shell(fileName)} || fail`],
  };
  const refusal = await firstRefusal([exceeds], original);
  if (refusal) return refusal;
  const hasControl = !(await staysWithin.objection(original));
  return {
    shows,
    // The runaway costs its whole limit, so it is tried last.
    quick: hasControl ? [staysWithin, exceeds] : [exceeds],
    guards: [],
    readable: pathsOfToolchain(reference),
    limitations: [
      'A reduction drifts towards the limit, so the result may go only a little past it.',
      ...(hasControl
        ? []
        : [
            `${describeBuild(reference)} does not compile the original quickly either, so the result may be invalid code.`,
          ]),
    ],
  };
}
