import { resolve } from 'node:path';
import type { ExecResult } from 'ce-kit/plugin';
import { type Diagnostic, isLibraryFile } from 'ce-kit/toolchain';
import { isObject } from '../../src/util/text.ts';

export interface CargoTarget {
  name: string;
  /** bin, test, example, bench, custom-build, or a library's crate types. */
  kind: string[];
  src_path: string;
  test?: boolean;
}

export interface Artifact {
  manifest_path: string;
  target: CargoTarget;
  profile: { test: boolean };
  filenames: string[];
  executable: string | null;
  fresh: boolean;
}

interface Span {
  file_name: string;
  line_start: number;
  column_start: number;
  is_primary: boolean;
  label?: string | null;
  expansion?: { span: Span } | null;
}

interface RustcMessage {
  level: string;
  message: string;
  code?: { code: string } | null;
  spans: Span[];
  children: RustcMessage[];
  rendered?: string | null;
}

export interface Messages {
  artifacts: Artifact[];
  diagnostics: Diagnostic[];
  /** What rustc would have printed in a terminal. */
  rendered: string;
  /** Cargo got as far as building. */
  hasBuilt: boolean;
}

const LONGEST_MESSAGE = 600;

/** A fault inside a library's macro is placed where the user called it. */
function placeOf({ spans }: RustcMessage, root: string): Pick<Diagnostic, 'file' | 'line' | 'column'> {
  let span = spans.find(({ is_primary }) => is_primary);
  while (span?.expansion && (span.file_name.startsWith('<') || isLibraryFile(span.file_name)))
    span = span.expansion.span;
  return span ? { file: resolve(root, span.file_name), line: span.line_start, column: span.column_start } : {};
}

function diagnosticOf(message: RustcMessage, root: string): Diagnostic | undefined {
  const severity = (['error', 'warning'] as const).find((name) => message.level.startsWith(name));
  const place = placeOf(message, root);
  // What has no place, no code and no note is a tally, such as "aborting due to 2 previous errors".
  const isTally = !place.file && !message.code && message.children.length === 0 && /\d|previous/.test(message.message);
  if (!severity || isTally) return undefined;
  const label = message.spans.find(({ is_primary }) => is_primary)?.label;
  const notes = message.children.map((child) => ({
    severity: 'note' as const,
    message: child.message.slice(0, LONGEST_MESSAGE),
    ...placeOf(child, root),
  }));
  return {
    severity,
    message: label ? `${message.message}: ${label}` : message.message,
    ...place,
    flag: message.code?.code,
    notes: notes.length > 0 ? notes : undefined,
  };
}

function objectIn(line: string): Record<string, unknown> {
  try {
    const value: unknown = line.startsWith('{') && JSON.parse(line);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

const isMessage = (value: unknown): value is RustcMessage =>
  isObject(value) && typeof value.level === 'string' && Array.isArray(value.spans) && Array.isArray(value.children);

/** Cargo's JSON lines, among which a procedural macro may print anything. Relative paths start from `root`. */
export function parseMessages(stdout: string, root: string): Messages {
  const lines = stdout.split('\n').map(objectIn);
  // A crate that is built both as itself and as its tests says everything twice.
  const said = new Map(
    lines.flatMap(({ reason, message }) =>
      reason === 'compiler-message' && isMessage(message) ? [[message.rendered ?? message.message, message]] : [],
    ),
  );
  return {
    artifacts: lines.filter(({ reason, target }) => reason === 'compiler-artifact' && target) as unknown as Artifact[],
    diagnostics: [...said.values()].flatMap((message) => diagnosticOf(message, root) ?? []),
    rendered: [...said.keys()].join(''),
    hasBuilt: lines.some(({ reason }) => reason === 'build-finished'),
  };
}

/** Cargo tells its own errors, such as a bad manifest or a failed build script, only as text. */
export function ownErrorOf({ stderr, stoppedBy }: Pick<ExecResult, 'stderr' | 'stoppedBy'>, cwd: string): Diagnostic {
  if (stoppedBy) return { severity: 'error', message: `cargo was stopped at the ${stoppedBy} limit` };
  const text = stderr.slice(Math.max(0, stderr.search(/^error\b/m))).replace(/^error: /, '');
  const [, file, line, column] = /^ {0,12}--> (.{1,4096}?):(\d+):(\d+)$/m.exec(text) ?? [];
  const words = (file ? (text.split('\n')[0] ?? '') : text).replace(/\s+/g, ' ').trim().slice(0, LONGEST_MESSAGE);
  const hint = /\boffline\b/.test(text) ? 'ce-kit downloads nothing, so run "cargo fetch" first: ' : '';
  return {
    severity: 'error',
    message: hint + words,
    ...(file && { file: resolve(cwd, file), line: Number(line), column: Number(column) }),
  };
}
