import { readFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type Context, messageOf, toolFailure } from 'ce-kit/plugin';
import type { Tier } from 'ce-kit/toolchain';
import { resolveTyped } from '../../src/util/paths.ts';
import { statOf } from '../../src/util/signature.ts';
import { writeAtomically } from '../../src/util/store.ts';
import { FINGERPRINT_SCHEME, type Reported } from './findings/merge.ts';
import type { CheckedSources } from './report.ts';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';
const LEVELS: Record<Tier, string> = {
  critical: 'error',
  major: 'error',
  minor: 'warning',
  style: 'note',
  unrated: 'note',
};

const physicalLocation = (file: string, region?: object) => ({
  artifactLocation: { uri: file.split('/').map(encodeURIComponent).join('/'), uriBaseId: '%SRCROOT%' },
  region,
});

/** Brackets would be read as a link, and braces as a placeholder. */
const messageWith = (text: string) => ({ text: text.replace(/[[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') });

/** SARIF counts columns in UTF-16 units, and compilers in bytes. */
function regionOf({ line, column, code }: Reported): object {
  const bytes = Buffer.from(code);
  const startColumn =
    column && column <= bytes.length ? bytes.subarray(0, column - 1).toString().length + 1 : undefined;
  return { startLine: line, startColumn };
}

function resultOf(finding: Reported, rules: string[], areNew: boolean): object {
  const { check, tier, message, file, fingerprint, analyzer, notes = [] } = finding;
  return {
    ruleId: check,
    ruleIndex: rules.indexOf(check),
    level: LEVELS[tier],
    message: messageWith(message),
    locations: [{ physicalLocation: physicalLocation(file, regionOf(finding)) }],
    relatedLocations: notes
      .filter((note) => !isAbsolute(note.file))
      .map((note, id) => ({
        id,
        physicalLocation: physicalLocation(note.file, { startLine: note.line }),
        message: messageWith(note.message),
      })),
    partialFingerprints: { [FINGERPRINT_SCHEME]: fingerprint },
    baselineState: areNew ? 'new' : undefined,
    properties: { tier, analyzer },
  };
}

export function sarifOf(
  { findings, plan, unparsed }: CheckedSources,
  version: string,
  run: { areNew: boolean; complete: boolean },
): string {
  const rules = [...new Set(findings.map(({ check }) => check))];
  const toolExecutionNotifications = [
    ...unparsed.map(({ file, reason }) => ({
      level: 'error',
      message: messageWith(reason),
      locations: [{ physicalLocation: physicalLocation(file) }],
    })),
    ...plan
      .filter(({ state }) => state === 'unavailable' || state === 'failed')
      .map(({ analyzer, reason }) => ({
        level: 'warning',
        message: messageWith(`${analyzer} did not run: ${reason}`),
      })),
  ];
  const runs = [
    {
      tool: { driver: { name: 'ce-kit', version, rules: rules.map((id) => ({ id })) } },
      invocations: [{ executionSuccessful: run.complete, toolExecutionNotifications }],
      columnKind: 'utf16CodeUnits',
      results: findings.map((finding) => resultOf(finding, rules, run.areNew)),
    },
  ];
  return `${JSON.stringify({ $schema: SCHEMA, version: '2.1.0', runs }, null, 2)}\n`;
}

/** Where the report may go. Only an earlier report is replaced, so a slip cannot cost a source file. */
export function sarifPath(ctx: Context<unknown>, typed: string): string {
  const path = resolveTyped(ctx.host.cwd, typed);
  const stats = statOf(path);
  if (!stats || (stats.isFile() && (stats.size === 0 || /^\s*\{.*"runs"/s.test(readFileSync(path, 'latin1')))))
    return path;
  throw toolFailure('INVALID_INPUT', `${path} exists and is not a SARIF file.`, 'Give "sarif" another path.');
}

export function writeSarif(path: string, text: string): void {
  try {
    writeAtomically(path, text);
  } catch (error) {
    throw toolFailure('INVALID_INPUT', `Cannot write ${path}: ${messageOf(error)}`, 'Give "sarif" another path.');
  }
}
