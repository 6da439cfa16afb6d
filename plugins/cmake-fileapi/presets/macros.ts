import { basename, delimiter, dirname } from 'node:path';
import type { Platform } from 'ce-kit/plugin';
import { guardedRegex } from '../../../src/util/patterns.ts';
import { isObject } from '../../../src/util/text.ts';

/** What a preset's macros stand for. */
export interface Scope {
  sourceDir: string;
  fileDir: string;
  platform: Platform;
  presetName?: string;
  generator?: string;
  /** The preset's own variables, as written. */
  environment?: Record<string, unknown>;
}

const SYSTEMS: Record<Platform, string> = { linux: 'Linux', darwin: 'Darwin', win32: 'Windows' };
const MACRO = /\$(|env|penv|vendor)\{([^}]{0,200})\}/g;
/** Variables that each use another twice would otherwise grow without end. */
const MAX_EXPANSIONS = 10_000;
const MAX_LENGTH = 1024 ** 2;

function plainMacro(name: string, scope: Scope): string | undefined {
  const { sourceDir, fileDir, platform, presetName, generator = '' } = scope;
  const values = {
    ...{ sourceDir, fileDir, presetName, generator, dollar: '$', pathListSep: delimiter },
    ...{ sourceParentDir: dirname(sourceDir), sourceDirName: basename(sourceDir), hostSystemName: SYSTEMS[platform] },
  };
  return new Map(Object.entries(values)).get(name);
}

/** Nothing where CMake would not use the preset: a vendor's macro, an unknown one, or variables in a cycle. */
export function expand(text: string, scope: Scope): string | undefined {
  let left = MAX_EXPANSIONS;
  function within(part: string, open: string[]): string | undefined {
    let isBroken = false;
    let length = part.length;
    const expanded = part.replace(MACRO, (_, space: string, name: string) => {
      const value = isBroken || left-- <= 0 ? undefined : macroValue(space, name, open);
      length += value?.length ?? 0;
      isBroken ||= value === undefined || length > MAX_LENGTH;
      return value ?? '';
    });
    return isBroken ? undefined : expanded;
  }
  function macroValue(space: string, name: string, open: string[]): string | undefined {
    if (space === '') return plainMacro(name, scope);
    if (space === 'vendor') return undefined;
    const own = space === 'env' ? scope.environment?.[name] : undefined;
    if (typeof own !== 'string') return process.env[name] ?? '';
    return open.includes(name) ? undefined : within(own, [...open, name]);
  }
  return within(text, []);
}

function matches(pattern: string, text: string): boolean {
  try {
    return guardedRegex(pattern, '').test(text);
  } catch {
    return false;
  }
}

/** A preset's `condition`. */
export function holds(condition: unknown, scope: Scope): boolean {
  if (!isObject(condition)) return condition !== false;
  const text = (value: unknown) => expand(String(value), scope) ?? '';
  const parts = [condition.conditions ?? []].flat();
  const tests: Record<string, () => boolean> = {
    const: () => condition.value === true,
    equals: () => text(condition.lhs) === text(condition.rhs),
    inlist: () => [condition.list ?? []].flat().map(text).includes(text(condition.string)),
    matches: () => matches(text(condition.regex), text(condition.string)),
    anyof: () => parts.some((part) => holds(part, scope)),
    allof: () => parts.every((part) => holds(part, scope)),
    // What is left of the type "not".
    '': () => holds(condition.condition, scope),
  };
  const [, negated, type = ''] = /^(not)?(.*)$/s.exec(String(condition.type).toLowerCase()) ?? [];
  return Object.hasOwn(tests, type) && tests[type]?.() !== Boolean(negated);
}
