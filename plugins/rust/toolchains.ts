import { basename, dirname, join, parse } from 'node:path';
import type { Binary, Context } from 'ce-kit/plugin';
import { type Compiler, type Driver, instructionSetOf, runsHere } from 'ce-kit/toolchain';
import { isFile, signatureOf } from '../../src/util/signature.ts';
import { entriesOf } from '../../src/util/store.ts';

/** Asked from the root folder, where no rust-toolchain file can choose, or download, another compiler. */
async function ask(ctx: Context<unknown>, { binary, args }: Driver, question: string[]): Promise<string> {
  const { exitCode, stdout } = await ctx.exec(binary, [...args, ...question], {
    cwd: parse(binary.path).root,
    env: { RUSTUP_AUTO_INSTALL: '0', RUSTUP_TOOLCHAIN: undefined },
    quiet: true,
    timeoutS: 30,
  });
  return exitCode === 0 ? stdout.trim() : '';
}

export const toolIn = (ctx: Context<unknown>, folder: string, name: string): Promise<Binary | undefined> =>
  ctx.binaryAt(join(folder, ctx.host.platform === 'win32' ? `${name}.exe` : name));

/** It picks a compiler by the working folder, so a cloned repository could make it run any program. */
const isProxy = ({ path, realPath }: Binary): boolean =>
  basename(realPath).startsWith('rustup') ||
  basename(dirname(path)) === 'shims' ||
  ['rustup', 'rustup.exe'].some((name) => isFile(join(dirname(realPath), name)));

/** The real compilers that a program on the search path stands for, its default one first. */
async function behind(ctx: Context<unknown>, binary: Binary): Promise<Binary[]> {
  if (!isProxy(binary)) return [binary];
  const sysrootWhen = (state: string) =>
    ctx.remember(
      ['rust-sysroot', binary.path, binary.identity, state],
      () => ask(ctx, { binary, args: [] }, ['--print', 'sysroot']),
      Boolean,
    );
  // The first answer only tells where rustup keeps the file that names its default.
  const known = await sysrootWhen('');
  const sysroot = known && (await sysrootWhen(signatureOf(join(known, '..', '..', 'settings.toml'))));
  if (!sysroot) return [];
  const home = dirname(sysroot);
  const others = basename(home) === 'toolchains' ? entriesOf(home).map((name) => join(home, name)) : [];
  const found = await Promise.all(
    [...new Set([sysroot, ...others])].map((root) => toolIn(ctx, join(root, 'bin'), 'rustc')),
  );
  return found.filter((real) => real !== undefined);
}

async function describe(ctx: Context<unknown>, driver: Driver): Promise<Compiler | undefined> {
  const { binary, args } = driver;
  const key = ['rust-banner', binary.path, binary.identity, args];
  const banner = await ctx.remember(key, () => ask(ctx, driver, ['-vV']), Boolean);
  const [, version, channel] = /^release: (\d+\.\d+\.\d+)(?:-([a-z]+))?/m.exec(banner) ?? [];
  const target = /^host: (\S+)/m.exec(banner)?.[1];
  if (!version || !target) return undefined;
  return {
    id: `rustc-${channel ?? version.split('.', 2).join('.')}`,
    name: `rustc ${version}${channel ? `-${channel}` : ''}`,
    family: 'rustc',
    version,
    target,
    instructionSet: instructionSetOf(target),
    native: runsHere(target, ctx.host.platform),
    drivers: { rust: { binary: { ...binary, version }, args } },
  };
}

export async function identifyRustc(ctx: Context<unknown>, driver: Driver): Promise<Compiler | undefined> {
  const [binary] = driver.binary.name.includes('rust') ? await behind(ctx, driver.binary) : [];
  return binary && describe(ctx, { ...driver, binary });
}

export async function discoverRustc(ctx: Context<unknown>): Promise<Compiler[]> {
  const listed = await Promise.all(ctx.scanPrograms(/^rustc(-\d+(\.\d+)*)?$/).map((path) => ctx.binaryAt(path)));
  const real = (await Promise.all(listed.map((binary) => (binary ? behind(ctx, binary) : [])))).flat();
  const distinct = real.filter(
    ({ realPath }, index) => real.findIndex((other) => other.realPath === realPath) === index,
  );
  const compilers = await Promise.all(distinct.map((binary) => describe(ctx, { binary, args: [] })));
  return compilers
    .filter((compiler) => compiler !== undefined)
    .map((compiler, index) => ({ ...compiler, aliases: index === 0 ? ['rustc', 'rust'] : [] }));
}
