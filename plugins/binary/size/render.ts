import type { Terminal } from 'ce-kit/plugin';
import { abridged, bar } from '../../../src/util/figures.ts';
import { bytesText, deltaText } from '../figures.ts';
import type { Row, SizeResult } from './result.ts';

export function renderSizes(result: SizeResult, terminal: Terminal): string {
  const isCompared = result.delta !== undefined;
  const width = Math.max(30, terminal.columns - (isCompared ? 44 : 32));
  const table = (heading: string, all: Row[] = []) => {
    const rows = all.filter(({ delta }) => delta !== 0);
    const weightOf = ({ bytes, delta }: Row) => Math.abs(delta ?? bytes);
    const most = Math.max(...rows.map(weightOf));
    const lines = rows.map((row) => {
      const paint = row.delta === undefined ? terminal.blue : row.delta > 0 ? terminal.red : terminal.green;
      const change = isCompared ? [paint(deltaText(row.delta ?? 0))] : [];
      const name = row.instances ? `${row.instances} × ${row.name}` : row.name;
      return [...change, bytesText(row.bytes), paint(bar(weightOf(row) / most, 12)), abridged(name, width)];
    });
    return rows.length > 0
      ? [terminal.table([[...(isCompared ? ['change'] : []), 'size', '', heading], ...lines])]
      : [];
  };
  return [
    ...table('symbol', result.symbols),
    ...table('template', result.templates),
    ...table('source file', result.files),
    ...table('section', result.sections),
    terminal.dim(`text ${result.text}, data ${result.data}, bss ${result.bss}`),
  ].join('\n\n');
}

/** Every row, as tab-separated text. */
export const listRows = (rows: Row[]): string =>
  rows
    .map(
      ({ bytes, delta, name, file }) =>
        `${[bytes, delta, name, file].filter((cell) => cell !== undefined).join('\t')}\n`,
    )
    .join('');
