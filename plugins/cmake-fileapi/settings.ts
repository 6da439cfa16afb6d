import { z } from 'ce-kit/plugin';
import { unlessEmpty } from '../../src/util/collections.ts';
import { text, texts } from '../../src/util/optional-fields.ts';
import { fragmentWords } from './model/commands.ts';
import type { Target } from './model/model.ts';
import type { CompileGroup, Traced } from './model/reply-types.ts';

/** The calls that led to something, as "file:line command", the innermost first. */
export function backtraceOf({ raw }: Target, index: number | undefined): string[] {
  const { nodes = [], files = [], commands = [] } = raw.backtraceGraph ?? {};
  const calls: string[] = [];
  for (let node = nodes[index ?? -1], left = nodes.length; node && left > 0; node = nodes[node.parent ?? -1], left--)
    if (node.line) calls.push(`${files[node.file]}:${node.line} ${commands[node.command ?? -1] ?? ''}`.trim());
  return calls;
}

export const backtracesSchema = z.record(z.string(), z.array(z.string())).optional();

/** Where each of these came from, by its text. */
export function backtracesOf(target: Target, items: [string, Traced][]): Record<string, string[]> {
  const traced = items.map(([name, { backtrace }]) => [name, backtraceOf(target, backtrace)] as const);
  return Object.fromEntries(traced.filter(([, calls]) => calls.length > 0));
}

export const settingsSchema = z.object({
  language: z.string(),
  languageStandard: text,
  flags: texts,
  defines: texts,
  includes: texts,
  systemIncludes: texts,
  frameworks: texts,
  precompileHeaders: texts,
  sysroot: text,
  backtraces: backtracesSchema,
});

export function settingsOf(
  target: Target,
  group: CompileGroup,
  withBacktraces = false,
): z.output<typeof settingsSchema> {
  const { defines = [], includes = [], precompileHeaders = [], compileCommandFragments = [] } = group;
  const origins = (): [string, Traced][] => [
    ...compileCommandFragments.map((item): [string, Traced] => [item.fragment, item]),
    ...defines.map((item): [string, Traced] => [item.define, item]),
    ...includes.map((item): [string, Traced] => [item.path, item]),
    ...precompileHeaders.map((item): [string, Traced] => [item.header, item]),
  ];
  return {
    language: group.language,
    languageStandard: group.languageStandard?.standard,
    flags: unlessEmpty(fragmentWords(compileCommandFragments)),
    defines: unlessEmpty(defines.map(({ define }) => define)),
    includes: unlessEmpty(includes.filter(({ isSystem }) => !isSystem).map(({ path }) => path)),
    systemIncludes: unlessEmpty(includes.filter(({ isSystem }) => isSystem).map(({ path }) => path)),
    frameworks: unlessEmpty(group.frameworks?.map(({ path }) => path)),
    precompileHeaders: unlessEmpty(precompileHeaders.map(({ header }) => header)),
    sysroot: group.sysroot?.path,
    backtraces: withBacktraces ? backtracesOf(target, origins()) : undefined,
  };
}
