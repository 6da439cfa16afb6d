import type { Terminal } from 'ce-kit/plugin';
import type { Edit } from 'ce-kit/toolchain';
import { counted } from '../../src/util/wording.ts';
import type { StepReport } from './analyzers/plan.ts';
import type { Reported } from './findings/merge.ts';
import type { Gap, Report } from './report.ts';

const placeOf = ({ file, line, column }: { file: string; line: number; column?: number }): string =>
  [file, line, column].filter(Boolean).join(':');

const paintedTier = ({ tier }: Pick<Reported, 'tier'>, terminal: Terminal): string =>
  ({ critical: terminal.red, major: terminal.red, minor: terminal.yellow, style: terminal.dim, unrated: terminal.dim })[
    tier
  ](tier);

function describeEdit(edit: Edit): string {
  const [from, text] = [placeOf(edit), JSON.stringify(edit.text)];
  if (edit.line === edit.endLine && edit.column === edit.endColumn) return `insert ${text} at ${from}`;
  const range = `${from} up to ${edit.endLine}:${edit.endColumn}`;
  return edit.text ? `replace ${range} by ${text}` : `remove ${range}`;
}

/** Starts as a compiler's message does, so that editors and CI logs link it. */
export function renderLine(finding: Report['index'][number], terminal: Terminal): string {
  const { message, check, fingerprint } = finding;
  return `${terminal.bold(placeOf(finding))}: ${paintedTier(finding, terminal)}: ${message} ${terminal.dim(`[${check}] ${fingerprint}`)}`;
}

export function renderFinding(finding: Reported, terminal: Terminal): string {
  const { line, code, notes = [], edits = [], alsoBy } = finding;
  return [
    renderLine(finding, terminal),
    `${String(line).padStart(6)} | ${code}`,
    ...notes.map((note) => terminal.dim(`    ${placeOf(note)}: ${note.message}`)),
    ...edits.map((edit) => terminal.green(`    edit: ${describeEdit(edit)}`)),
    ...(alsoBy ? [terminal.dim(`    also reported by ${alsoBy.join(', ')}`)] : []),
  ].join('\n');
}

function renderStep({ analyzer, state, reason, fix, files }: StepReport, terminal: Terminal): string {
  const paint = state === 'ran' || state === 'skipped' ? terminal.dim : terminal.yellow;
  const count = files > 1 ? ` (${counted(files, 'file')})` : '';
  return paint(`${analyzer.padEnd(14)} ${state.padEnd(8)} ${reason}${count}${fix ? `\n    fix: ${fix}` : ''}`);
}

export const section = (title: string, lines: string[], terminal: Terminal): string =>
  lines.length > 0 ? [terminal.bold(title), ...lines.map((line) => `  ${line}`)].join('\n') : '';

export const renderGap = ({ file, analyzer, reason }: Gap): string =>
  `${file}${analyzer ? ` (${analyzer})` : ''}: ${reason}`;

/** `more` holds a tool's own sections, which go above the plan. */
export function renderReport(report: Report, terminal: Terminal, more: string[] = []): string {
  const { details, index, total, nextOffset, plan, unparsed } = report;
  const rest = index.filter(({ fingerprint }) => !details.some((shown) => shown.fingerprint === fingerprint));
  return [
    ...details.map((finding) => renderFinding(finding, terminal)),
    rest.map((finding) => renderLine(finding, terminal)).join('\n'),
    nextOffset === undefined ? '' : terminal.dim(`${total - nextOffset} more: --offset ${nextOffset}`),
    section('Not analysed in full', unparsed.map(renderGap), terminal),
    ...more,
    section(
      'Plan',
      plan.map((step) => renderStep(step, terminal)),
      terminal,
    ),
  ]
    .filter(Boolean)
    .join('\n\n');
}
