import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { isFile, isFolder } from '../../../src/util/signature.ts';
import { entriesOf } from '../../../src/util/store.ts';

const MAPPER = '-fmodule-mapper=';
const DECLARATION = /^[ \t]*(?:export[ \t]+)?module[ \t]+([\w.:]+)[ \t]*;/m;
const USES_MODULES = /^[ \t]*(export[ \t]+)?(module|import)[ \t]+[\w.:<"][^;\n]*;/m;

/** Any other value of the option is a program to run or a socket to call, which the guard refuses. */
function mapperFileOf([name = '']: string[], directory: string): string | undefined {
  const path = resolve(directory, name.slice(MAPPER.length));
  return name.startsWith(MAPPER) && /^[^|<=][^?]*$/.test(name.slice(MAPPER.length)) && isFile(path) ? path : undefined;
}

/** Where gcc's built interfaces are, by module: as a mapper file says, or in its default folder. */
function interfacesOf(mapper: string | undefined, directory: string): Map<string, string> {
  if (!mapper) {
    const folder = join(directory, 'gcm.cache');
    const built = entriesOf(folder).filter((name) => name.endsWith('.gcm'));
    return new Map(built.map((name) => [name.slice(0, -4).replace('-', ':'), join(folder, name)]));
  }
  const lines = [...readFileSync(mapper, 'utf8').matchAll(/^(\S+)[ \t]+(.+?)\r?$/gm)];
  const root = resolve(directory, lines.find(([, name]) => name === '$root')?.[2] ?? '.');
  return new Map(lines.flatMap(([, name = '', path = '']) => (name === '$root' ? [] : [[name, resolve(root, path)]])));
}

/** gcc writes the interface of the module that it compiles. With only links to the built ones, it replaces a link. */
function mapperInScratch(ctx: Context<unknown>, interfaces: Map<string, string>, own: string | undefined): string {
  const folder = ctx.scratch('modules');
  const lines = [...new Set([...interfaces.keys(), ...(own ? [own] : [])])].map((name, index) => {
    const built = interfaces.get(name);
    if (built && isFile(built)) symlinkSync(built, join(folder, `${index}.gcm`));
    return `${name} ${index}.gcm\n`;
  });
  writeFileSync(join(folder, 'mapper'), `$root ${folder}\n${lines.join('')}`);
  return join(folder, 'mapper');
}

/**
 * Lets a file that uses C++20 modules read their interfaces as the project last built them, and overwrite none.
 * `own` are ce-kit's options, which take the place of those missing from `options`.
 */
export function withBuiltModules(
  ctx: Context<unknown>,
  options: string[][],
  { file, directory }: { file: string; directory: string },
  dependsOn: string[],
): { options: string[][]; own: string[]; imports: boolean } {
  const mapper = options.map((option) => mapperFileOf(option, directory)).findLast(Boolean);
  // -fmodules is clang's word for header modules, and since version 15 gcc's for these.
  const isSwitch = ([name]: string[]) =>
    name === '-fmodules-ts' ||
    (name === '-fmodules' && (mapper !== undefined || isFolder(join(directory, 'gcm.cache'))));
  const named = options.flatMap(([name = '']) => /^-fmodule-file=(?:[^=]+=)?(.+)/s.exec(name)?.[1] ?? []);
  const isUnbuilt = !mapper && options.some(([name = '']) => name.endsWith('.modmap'));
  const text = (isUnbuilt || options.some(isSwitch)) && isFile(file) ? readFileSync(file, 'latin1') : '';
  const others = options.filter((option) => !mapperFileOf(option, directory));
  const interfaces = options.some(isSwitch) ? interfacesOf(mapper, directory) : new Map<string, string>();
  const built = [...named.map((path) => resolve(directory, path)), ...interfaces.values()];
  dependsOn.push(...built, ...(mapper ? [mapper] : []));

  if (isUnbuilt && USES_MODULES.test(text))
    ctx.noteLimitation('This file uses C++ modules, which are not built yet. "ce-kit build_project" builds them.');
  if (!options.some(isSwitch) || isUnbuilt || !(USES_MODULES.test(text) || (mapper && interfaces.size > 0)))
    return { options: others, own: [], imports: named.length > 0 };
  const declared = DECLARATION.exec(text)?.[1];
  return {
    options: others.filter((option) => !isSwitch(option)),
    own: ['-fmodules-ts', MAPPER + mapperInScratch(ctx, interfaces, declared)],
    imports: [...interfaces.keys()].some((name) => name !== declared) || !/export\s+module/.test(text),
  };
}
