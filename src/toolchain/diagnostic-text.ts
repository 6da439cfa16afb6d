import type { Diagnostic } from './diagnostic.ts';
import { foldMessages } from './diagnostics/fold.ts';
import { readMessages } from './diagnostics/read.ts';

/**
 * The messages of gcc, clang, linkers and their like, as one diagnostic for each mistake. With `directory`, paths are
 * made absolute, following a build's "Entering directory" lines.
 */
export const parseDiagnostics = (output: string, directory?: string): Diagnostic[] =>
  foldMessages(readMessages(output, directory));

/** One line, which leads with the user's own place. */
export function formatDiagnostic({ origin, file, line, column, severity, message, flag, fix }: Diagnostic): string {
  const isElsewhere = origin && (origin.file !== file || origin.line !== line);
  const place = (isElsewhere ? [origin.file, origin.line] : [file, line, column]).filter(Boolean).join(':');
  return `${place && `${place}: `}${severity}: ${message}${flag ? ` [${flag}]` : ''}${fix ? `. Fix: ${fix}` : ''}`;
}
