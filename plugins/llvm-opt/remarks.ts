import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Remark, type Subject, withLoopVerdicts } from 'ce-kit/toolchain';
import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { isObject } from '../../src/util/text.ts';

/** These count instructions and bytes, and say nothing of an optimisation. */
const STATISTICS = /^Pass: +(asm-printer|size-info|prologepilog|stack-frame-layout|annotation-remarks)$/m;
const KINDS = new Map<string, Remark['kind']>([
  ['Passed', 'done'],
  ['Missed', 'missed'],
  ['Failure', 'missed'],
]);

function readDocument(text: string): Record<string, unknown> | undefined {
  try {
    const fields = load(text, { schema: FAILSAFE_SCHEMA });
    return isObject(fields) ? fields : undefined;
  } catch {
    return undefined;
  }
}

function remarkOf(document: string): Remark[] {
  const end = document.indexOf('\n');
  const fields = STATISTICS.test(document) ? undefined : readDocument(document.slice(end + 1));
  if (typeof fields?.Pass !== 'string') return [];
  const place = isObject(fields.DebugLoc) ? fields.DebugLoc : {};
  const parts = (Array.isArray(fields.Args) ? fields.Args : []).filter(isObject);
  const pieces = parts.map((piece) => Object.values(piece)[0]);
  const callee = parts.find((piece) => piece.Callee)?.Callee;
  const message = pieces.filter((piece) => typeof piece === 'string').join('');
  if (fields.Pass === 'regalloc' && !/spill|reload/.test(message)) return [];
  return [
    {
      kind: KINDS.get(document.slice(0, end).trim()) ?? 'analysis',
      // A loop with a pragma reports under no name.
      pass: fields.Pass || 'loop-vectorize',
      message: message.replace(/\s+/g, ' ').trim(),
      callee: /inline/.test(fields.Pass) && typeof callee === 'string' ? callee : undefined,
      symbol: typeof fields.Function === 'string' ? fields.Function : undefined,
      file: typeof place.File === 'string' ? place.File : undefined,
      line: Number(place.Line) || undefined,
      column: Number(place.Column) || undefined,
    },
  ];
}

/** Reads the YAML of `-fsave-optimization-record`. A document that does not parse is passed over. */
export const parseRemarks = (yaml: string): Remark[] =>
  withLoopVerdicts(
    yaml
      .split(/^--- !/m)
      .slice(1)
      .flatMap(remarkOf),
  );

export async function remarks(subject: Subject): Promise<Remark[]> {
  // clang would cut from each path whatever start it shares with the real working folder.
  const { path } = await subject.compile('asm', ['-fsave-optimization-record=yaml', '-fdebug-compilation-dir=.']);
  const folder = dirname(path);
  const records = readdirSync(folder).filter((name) => name.endsWith('.opt.yaml'));
  return records.flatMap((name) => parseRemarks(readFileSync(join(folder, name), 'utf8')));
}
