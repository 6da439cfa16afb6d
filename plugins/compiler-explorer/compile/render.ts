import type { Terminal } from 'ce-kit/plugin';
import { type Diagnostic, formatDiagnostic } from 'ce-kit/toolchain';
import type { CompileResult } from './schema.ts';

const SOURCE_MARK = /^# (.{1,200}?:\d+):(?: (.*))?$/;
const WIDEST_CODE = 56;

function paintLine(line: string, terminal: Terminal): string {
  if (/^\s*[#;]/.test(line)) return terminal.dim(line);
  const [, indent, word = '', rest = ''] = /^(\s+)(\S+)(.*)$/.exec(line) ?? [];
  if (!indent) return terminal.bold(terminal.yellow(line));
  const operands = rest.replace(/"(?:[^"\\]|\\.)*"?|\s[#;@] .*|\.?[A-Za-z_][\w.$]*|\d\w*/g, (token) => {
    if (token.startsWith('"')) return terminal.green(token);
    if (/^\s/.test(token)) return terminal.dim(token);
    return token.startsWith('.L') ? terminal.yellow(token) : /^\d/.test(token) ? terminal.magenta(token) : token;
  });
  return indent + (word.startsWith('.') ? terminal.blue : terminal.cyan)(word) + operands;
}

/** Coloured assembly, with each source line beside the first instruction that came from it. */
function renderAssembly(asm: string, terminal: Terminal): string {
  const lines = asm.split('\n');
  const width = lines.reduce(
    (widest, line) => (line.length <= WIDEST_CODE && /^\s/.test(line) ? Math.max(widest, line.length) : widest),
    0,
  );
  return lines
    .flatMap((line, index) => {
      if (SOURCE_MARK.test(line)) return [];
      const [, place, source = ''] = SOURCE_MARK.exec(lines[index - 1] ?? '') ?? [];
      if (!place) return [paintLine(line, terminal)];
      const shown = source.slice(0, Math.max(20, terminal.columns - width - place.length - 6));
      const gap = ' '.repeat(Math.max(0, width - line.length) + 2);
      return [`${paintLine(line, terminal)}${gap}${terminal.dim(`| ${place}`)}  ${shown}`];
    })
    .join('\n');
}

const linesOf = (found: Diagnostic): string[] => [
  formatDiagnostic(found),
  ...(found.origin?.text ? [`    ${found.origin.text}`] : []),
  ...(found.notes ?? []).map((note) => `  ${formatDiagnostic(note)}`),
];

export function renderCompile(result: CompileResult, terminal: Terminal): string {
  const { asm, sizes, stdout, stderr = '', execution, diagnostics } = result;
  // The compiler's own text, with its carets, is the better one until it is long or lacks the cause.
  const isFolded = diagnostics.some(({ folded, fix }) => folded || fix);
  const titled = (title: string, text = '') => text && `${terminal.bold(title)}\n${text.trimEnd()}`;
  const table = (title: string, rows: { name: string; bytes: number }[] = []) =>
    rows.length > 0 && terminal.table([['bytes', title], ...rows.map(({ name, bytes }) => [String(bytes), name])]);
  const messages = (isFolded ? diagnostics.flatMap(linesOf).join('\n') : stderr)
    .replace(/\berror\b(?=[:[])/g, terminal.red('error'))
    .replace(/\bwarning(?=:)/g, terminal.yellow('warning'));
  const isAssembly = asm !== undefined && !/^(;|# \d|define |source_filename)/.test(asm);
  return [
    isAssembly ? renderAssembly(asm, terminal) : asm,
    table('function', sizes?.functions),
    table('section', sizes?.sections),
    stdout?.trimEnd(),
    messages.trimEnd(),
    titled('Program output', execution?.stdout),
    titled('Program errors', execution?.stderr),
  ]
    .filter(Boolean)
    .join('\n\n');
}
