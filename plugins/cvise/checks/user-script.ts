import { basename, dirname } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { describeEnding, type Program } from 'ce-kit/toolchain';
import { resolveTyped } from '../../../src/util/paths.ts';
import { shellLine } from '../../../src/util/shell-words.ts';
import { isFile } from '../../../src/util/signature.ts';
import { pathsOfToolchain } from '../toolchain-paths.ts';
import { type Check, firstRefusal, type Refusal, type Test, type Trial } from './check.ts';

/** As C-Vise does it: the script runs beside the candidate, which has the original's name, and exits 0 to keep it. */
export async function scriptTest(
  ctx: Context<unknown>,
  program: Program,
  original: Trial,
  typed: string,
): Promise<Test | Refusal> {
  const script = resolveTyped(ctx.host.cwd, typed);
  if (!isFile(script))
    throw toolFailure(
      'NOT_FOUND',
      `The script ${script.slice(0, 200)} does not exist.`,
      '"script" is the path of an executable file. Write the commands into one that starts with #!/bin/sh.',
    );
  if (!(await ctx.binaryAt(script)))
    throw toolFailure('NOT_FOUND', `The script ${script} is not executable.`, shellLine(['chmod', '+x', script]));
  ctx.noteInput(script);
  const readable = [dirname(script), ...pathsOfToolchain(program)];
  let firstMs: number | undefined;
  const check: Check = {
    name: `${basename(script)} exits with 0`,
    async objection({ file, folder, signal, patient }) {
      const run = await ctx.exec(script, [basename(file)], {
        cwd: folder,
        env: program.run.env,
        confine: { readable, writable: [folder], unwatched: true },
        timeoutS: firstMs === undefined || patient ? undefined : 5 + firstMs / 100,
        quiet: firstMs !== undefined,
        signal,
      });
      firstMs ??= run.durationMs;
      const said = run.stderr.trim().split('\n').at(-1)?.slice(0, 300);
      return run.exitCode === 0 ? undefined : `it ${describeEnding(run)}${said ? `: ${said}` : ''}`;
    },
    shell: () => [`(cd "$work" && ${shellLine([script, basename(original.file)])}) || fail`],
  };
  const limitations = ['Only the script judged the candidates: nothing else guarded against undefined behaviour.'];
  const shows = `passes ${basename(script)}`;
  return (await firstRefusal([check], original)) ?? { shows, quick: [check], guards: [], readable, limitations };
}
