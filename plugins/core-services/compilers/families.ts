import { type Context, toolFailure } from 'ce-kit/plugin';
import { COMPILERS, type Compiler, type CompilerFamily, type Driver, type Language, lineageOf } from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';
import { compareVersions } from '../../../src/util/versions.ts';

/** A family and those that it extends, the oldest ancestor first. */
async function ancestryOf(ctx: Context<unknown>, name: string): Promise<CompilerFamily[]> {
  const families = await ctx.providers(COMPILERS);
  const ancestry: CompilerFamily[] = [];
  let family = families.find((candidate) => candidate.name === name);
  while (family && !ancestry.includes(family)) {
    ancestry.unshift(family);
    family = families.find((candidate) => candidate.name === ancestry[0]?.extends);
  }
  return ancestry;
}

export async function familyOf(
  ctx: Context<unknown>,
  { family: name }: Pick<Compiler, 'family'>,
): Promise<CompilerFamily> {
  const ancestry = await ancestryOf(ctx, name);
  if (ancestry.length === 0)
    throw toolFailure('UNAVAILABLE', `No working plugin provides the ${name} compilers.`, 'Run: ce-kit doctor');
  return Object.assign({}, ...ancestry) as CompilerFamily;
}

/** Checks what a family says of a compiler, and adds what tools need to know of that family at once. */
async function admitted(ctx: Context<unknown>, compiler: Compiler): Promise<Compiler> {
  const lacking = (['id', 'name', 'family', 'version', 'target'] as const).find(
    (key) => typeof compiler?.[key] !== 'string',
  );
  if (lacking) throw new Error(`a compiler has no "${lacking}"`);
  const isDriver = (driver?: Driver) =>
    !driver || (typeof driver.binary?.path === 'string' && Array.isArray(driver.args));
  if (!compiler.drivers || !Object.values(compiler.drivers).every(isDriver))
    throw new Error(`each driver of ${compiler.id} needs "binary" and "args"`);
  const [oldest] = await ancestryOf(ctx, compiler.family);
  const { takesGnuFlags } = await familyOf(ctx, compiler);
  // A family still has its ancestor's bugs when that ancestor's plugin is switched off.
  return { ...compiler, lineage: oldest?.extends ?? oldest?.name, takesGnuFlags };
}

export function installedCompilers(ctx: Context<unknown>): Promise<Compiler[]> {
  return once(ctx, 'compilers', async () => {
    const discover = async (family: CompilerFamily) =>
      Promise.all((await family.discover()).map((found) => admitted(ctx, found)));
    const provisions = await ctx.provisions(COMPILERS);
    const answers = await Promise.all(provisions.map(({ attempt }) => attempt('find its compilers', discover)));
    const taken = new Map<string, number>();
    return answers
      .flatMap(({ value = [] }) => value)
      .map((compiler) => {
        const count = (taken.get(compiler.id) ?? 0) + 1;
        taken.set(compiler.id, count);
        return count === 1 ? compiler : { ...compiler, id: `${compiler.id}_${count}` };
      });
  });
}

export async function identifyCompiler(ctx: Context<unknown>, driver: Driver): Promise<Compiler | undefined> {
  for (const { attempt } of await ctx.provisions(COMPILERS)) {
    const { value } = await attempt(`identify ${driver.binary.path}`, async (family) => {
      const compiler = await family.identify?.(driver);
      return compiler && admitted(ctx, compiler);
    });
    if (value) return value;
  }
  const isDriver = (candidate: Driver) =>
    candidate.binary.realPath === driver.binary.realPath && candidate.args.join() === driver.args.join();
  return (await installedCompilers(ctx)).find(({ drivers }) => Object.values(drivers).some(isDriver));
}

export async function nativeByLineage(ctx: Context<unknown>, language: Language): Promise<Compiler[][]> {
  const compilers = (await installedCompilers(ctx)).filter(({ native, drivers }) => native && drivers[language]);
  return [...new Set(compilers.map(lineageOf))].map((lineage) =>
    compilers
      .filter((compiler) => lineageOf(compiler) === lineage)
      .sort((a, b) => compareVersions(b.version, a.version)),
  );
}
