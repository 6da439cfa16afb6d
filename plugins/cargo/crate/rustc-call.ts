import { join, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import type { CompileCommand } from 'ce-kit/toolchain';
import { shellLine, shellWord } from '../../../src/util/shell-words.ts';
import { isFile, keyOf } from '../../../src/util/signature.ts';
import { type Cargo, NotBuilt } from '../cargo.ts';
import { callsIn, joinedOptions, recording, writeScript } from '../recorder.ts';
import { type Crate, kindOf, selectorOf } from '../workspace.ts';

const MARK = '--cfg=ce_kit_wanted';
/** Where cargo puts things and how it hears back, and what would hide the code or split it over several files. */
const DROPPED =
  /^(--(emit|out-dir|error-format|json|diagnostic-width|color)=|-C(incremental|extra-filename|debuginfo|split-debuginfo|strip|linker-plugin-lto|codegen-units(?!=1$))\b)/;
/** What a user may want to see or overrule. */
const SHOWN =
  /^(--test$|--(crate-name|crate-type|edition|cfg|target)=|-C(opt-level|panic|debug-assertions|overflow-checks|target-cpu|target-feature)\b)/;

/** How cargo compiles a crate, with all that it depends on built. */
export interface RustcCall {
  cwd: string;
  source: string;
  options: string[];
  env: Record<string, string>;
}

/**
 * Lets cargo build what the crate needs, and catches its call for the crate itself. That call is never carried out, so
 * it costs nothing and cargo makes it again the next time.
 */
export async function catchCall(
  ctx: Context<unknown>,
  cargo: Cargo,
  crate: Crate,
  asTests: boolean,
): Promise<RustcCall> {
  const isUnitTests = asTests && ['lib', 'bin', 'example'].includes(kindOf(crate.target));
  const folder = ctx.scratch('call');
  const wrapper = writeScript(join(ctx.scratch('wrapper'), 'catch'), [
    `for word; do [ "$word" = ${isUnitTests ? '--test' : MARK} ] && { ${recording(folder, { withEnv: true })}; exit 1; }; done`,
    'exec "$@"',
  ]);
  const env = { RUSTC_WRAPPER: wrapper, RUSTC_WORKSPACE_WRAPPER: '' };
  const command = isUnitTests
    ? ['test', '--no-run', ...selectorOf(crate)]
    : ['rustc', ...selectorOf(crate), '--', MARK];
  const { outcome } = await cargo.attempt(command, env);
  const [call] = callsIn(folder, { ...cargo.env, ...env });
  if (!call) throw new NotBuilt(outcome);
  const words = joinedOptions(call.args.slice(1));
  const source = words.find((word) => resolve(call.cwd, word) === resolve(crate.target.src_path));
  const options = words.filter((word) => word !== source && word !== MARK);
  return { cwd: call.cwd, source: crate.target.src_path, options, env: call.env };
}

/**
 * A command that any tool can take apart and run again. Its driver is a script that gives the real compiler what no
 * command line may carry: the crate's variables, and the libraries that it uses.
 */
export function commandOf(cargo: Cargo, call: RustcCall, driversDir: string): CompileCommand {
  const kept = call.options.filter((option) => !DROPPED.test(option));
  const hidden = kept.filter((option) => !SHOWN.test(option));
  const variables = Object.entries(call.env).map(([name, value]) => shellWord(`${name}=${value}`));
  const line = `exec env ${variables.join(' ')} ${shellLine([cargo.rustc, ...hidden])} "$@"`;
  const driver = join(driversDir, keyOf([line, cargo.sysroot, cargo.version]), 'rustc');
  if (!isFile(driver)) writeScript(driver, [line]);
  return { file: call.source, directory: call.cwd, argv: [driver, ...kept.filter((option) => SHOWN.test(option))] };
}
