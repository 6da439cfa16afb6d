import { didYouMean, nearest, toolFailure } from 'ce-kit/plugin';
import { LANGUAGES, type Language, REGISTRY } from 'ce-kit/toolchain';
import { isLocalLanguage } from './languages.ts';
import type { ExplorerContext } from './options.ts';
import { type RemoteCompiler, remoteCompilers, remoteLanguages, unlessDown } from './remote/catalogue.ts';
import { instanceUrl, noInstance, WAITS_FOR_TRUST, waitsForTrust } from './remote/client.ts';

/** Selects the instance's compiler where an installed one answers to the same name. */
export const REMOTE_PREFIX = 'remote:';

export type Choice = { remote: RemoteCompiler } | { remote?: undefined; compiler?: string; language?: Language };

export const listHint = (ctx: ExplorerContext, tool: string): string =>
  ctx.isListed(tool) ? ` ${tool} lists them.` : '';

export async function unknownLanguage(ctx: ExplorerContext, language: string) {
  const remote = await unlessDown(ctx, remoteLanguages(ctx));
  const known = remote.find(({ id }) => id === language);
  if (known)
    return toolFailure(
      'INVALID_INPUT',
      `Only the instance compiles ${language}, and source is sent there only when "compiler" names one of its own.`,
      `Give "compiler", such as "${known.defaultCompiler}".`,
    );
  return toolFailure(
    'INVALID_INPUT',
    `There is no language "${language.slice(0, 40)}".`,
    `${didYouMean(language, [...LANGUAGES, ...remote.map(({ id }) => id)])}Give "language": ${LANGUAGES.join(', ')}.`,
  );
}

async function onInstance(ctx: ExplorerContext, id: string, language: string | undefined): Promise<RemoteCompiler> {
  const all = await remoteCompilers(ctx);
  const named = all.filter((compiler) => compiler.id === id || compiler.alias.includes(id));
  const found = named.find(({ lang }) => !language || lang === language);
  if (found) return found;
  const able = all.filter(({ lang }) => !language || lang === language).map((compiler) => compiler.id);
  const registry = await ctx.use(REGISTRY);
  const installed = (await registry.installed()).map((compiler) => compiler.id);
  const near = nearest(id, [...installed, ...able]);
  const fix = `${near.length > 0 ? `Near it: ${near.join(', ')}.` : 'Correct "compiler".'}${listHint(ctx, 'list_compilers')}`;
  // The instance would compile it as the compiler's own language without a word.
  if (named[0]) throw toolFailure('INVALID_INPUT', `${id} compiles ${named[0].lang}, not ${language}.`, fix);
  throw toolFailure('NOT_FOUND', `There is no compiler "${id.slice(0, 80)}" here or on the instance.`, fix);
}

/** With no instance, an id from a godbolt.org link selects the same release here. */
async function installedTwin(ctx: ExplorerContext, id: string, language?: string): Promise<string | undefined> {
  const languages = LANGUAGES.filter((one) => !language || one === language);
  const registry = await ctx.use(REGISTRY);
  const installed = await registry.installed();
  const families = await Promise.all(installed.map((compiler) => registry.familyOf(compiler)));
  const twin = installed.find((compiler, index) =>
    languages.some((one) => compiler.drivers[one] && families[index]?.explorerId?.(compiler, one) === id),
  );
  if (twin) ctx.noteLimitation(`${id} is godbolt.org's id; the installed ${twin.name} stands in for it.`);
  else if (waitsForTrust(ctx))
    throw toolFailure('UNTRUSTED', `No compiler "${id}" is installed. ${WAITS_FOR_TRUST}`, 'Run: ce-kit trust');
  return twin?.id;
}

/** Where a call compiles. It is remote only when it gives the exact id of a compiler that only the instance has. */
export async function chooseCompiler(ctx: ExplorerContext, wanted?: string, language?: string): Promise<Choice> {
  let compiler = wanted;
  if (wanted?.startsWith(REMOTE_PREFIX)) {
    if (!instanceUrl(ctx)) throw noInstance(ctx, `${wanted} needs an instance.`);
    return { remote: await onInstance(ctx, wanted.slice(REMOTE_PREFIX.length), language) };
  }
  const registry = await ctx.use(REGISTRY);
  if (wanted && !(await registry.find(wanted))) {
    if (instanceUrl(ctx)) return { remote: await onInstance(ctx, wanted, language) };
    compiler = (await installedTwin(ctx, wanted, language)) ?? wanted;
  }
  if (language === undefined || isLocalLanguage(language)) return { compiler, language };
  throw await unknownLanguage(ctx, language);
}
