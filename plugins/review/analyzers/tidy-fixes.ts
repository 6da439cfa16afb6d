import { resolve } from 'node:path';
import type { Edit, Place, StaticFinding } from 'ce-kit/toolchain';
import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { isObject } from '../../../src/util/text.ts';
import type { Sources } from '../findings/source-text.ts';

export interface TidyReport {
  findings: StaticFinding[];
  /** What stopped the compile: the bare message where it has no place, as for a flag. */
  errors: string[];
}

type Fields = Record<string, unknown>;

const listOf = (value: unknown): Fields[] => (Array.isArray(value) ? value.filter(isObject) : []);
const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');
const countOf = (value: unknown): number => Math.max(0, Number.parseInt(textOf(value), 10) || 0);

function documentOf(yaml: string): Fields | undefined {
  try {
    // LLVM writes control characters raw, which YAML forbids.
    const document = load(yaml.replace(/[^\P{Cc}\t\r\n]/gu, ' '), { schema: FAILSAFE_SCHEMA, json: true }) ?? {};
    return isObject(document) ? document : undefined;
  } catch {
    return undefined;
  }
}

/** Reads what `--export-fixes` wrote. It gives byte offsets, so the sources are needed for lines. */
export function parseTidyFixes(yaml: string, directory: string, sources: Sources): TidyReport {
  const document = documentOf(yaml);
  if (!document) return { findings: [], errors: ['its report could not be read'] };
  const placeOf = (path: unknown, offset: number): Place => {
    const file = resolve(directory, textOf(path));
    return { file, ...sources(file).placeOf(offset) };
  };
  const noteOf = ({ FilePath, FileOffset, Message }: Fields) => ({
    ...placeOf(FilePath, countOf(FileOffset)),
    message: textOf(Message),
  });
  const editOf = ({ FilePath, Offset, Length, ReplacementText }: Fields): Edit => {
    const end = placeOf(FilePath, countOf(Offset) + countOf(Length));
    const text = textOf(ReplacementText);
    return { ...placeOf(FilePath, countOf(Offset)), endLine: end.line, endColumn: end.column ?? 1, text };
  };

  const report: TidyReport = { findings: [], errors: [] };
  for (const { DiagnosticName, DiagnosticMessage, Notes, Level } of listOf(document.Diagnostics)) {
    const main = isObject(DiagnosticMessage) ? DiagnosticMessage : {};
    const { file, line, column, message } = noteOf(main);
    if (Level === 'Error') report.errors.push(main.FilePath ? `${file}:${line}:${column}: error: ${message}` : message);
    else if (main.FilePath) {
      const notes = listOf(Notes)
        .filter(({ FilePath }) => FilePath)
        .map(noteOf);
      const edits = listOf(main.Replacements).map(editOf);
      report.findings.push({
        ...{ check: textOf(DiagnosticName), message, file, line, column },
        notes: notes.length > 0 ? notes : undefined,
        edits: edits.length > 0 ? edits : undefined,
      });
    }
  }
  return report;
}
