import { existsSync } from 'node:fs';
import type { Context, EvidenceRecord } from 'ce-kit/plugin';
import { mapIncludes } from 'ce-kit/toolchain';
import { resolveTyped } from '../../src/util/paths.ts';
import { shellLine, shellWords } from '../../src/util/shell-words.ts';
import { isObject } from '../../src/util/text.ts';

const PATH_ARGUMENT = /^files?$|(Files?|Dir)$/;
const FLAGS_ARGUMENT = /^(options|referenceOptions)$/;

/** A record's input with its paths made to work from here: from its own working folder, or in its bundle's sources. */
export function relocatedInput(ctx: Context<unknown>, record: EvidenceRecord): Record<string, unknown> {
  if (!record.imported && record.cwd === ctx.host.cwd) return record.input;
  const movePath = (path: string) => {
    const there = ctx.ledger.localPath(record, resolveTyped(record.cwd, path));
    return existsSync(there) ? there : path;
  };
  const moveFlags = (flags: string[]) => mapIncludes(flags, ({ path }) => movePath(path));
  const move = (value: unknown, key: string): unknown => {
    if (Array.isArray(value))
      return key === 'flags' ? moveFlags(value.map(String)) : value.map((item) => move(item, key));
    if (isObject(value) && key !== 'env')
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, move(item, name)]));
    if (typeof value !== 'string') return value;
    if (FLAGS_ARGUMENT.test(key)) return shellLine(moveFlags(shellWords(value, key)));
    return PATH_ARGUMENT.test(key) ? movePath(value) : value;
  };
  return move(record.input, '') as Record<string, unknown>;
}
