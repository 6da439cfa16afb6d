import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Ledger } from '../plugin/context.ts';
import type { EvidenceRecord, ViewInfo } from '../plugin/record.ts';
import { decodeText, isObject } from '../util/text.ts';
import { type Content, type Html, html } from './html.ts';

const MAX_LINES = 2000;
const MAX_CHARACTERS = 200_000;
const MAX_IMAGE_BYTES = 4 * 1024 ** 2;

/** Text as it is, line by line, with a count of what was left out. */
export function textBlock(text: string, decorate: (line: string, number: number) => Content = (line) => line): Html {
  const all = text.trimEnd().split('\n');
  const shown = stripVTControlCharacters(all.slice(0, MAX_LINES).join('\n').slice(0, MAX_CHARACTERS)).split('\n');
  const isCut = all.length > MAX_LINES || text.length > MAX_CHARACTERS;
  return html`<pre>${shown.map((line, index) => [decorate(line, index + 1), '\n'])}${isCut && html`<i>… cut after ${shown.length} of ${all.length} lines</i>`}</pre>`;
}

function diffLine(line: string): Content {
  if (line.startsWith('+')) return html`<ins>${line}</ins>`;
  return line.startsWith('-') ? html`<del>${line}</del>` : line;
}

const isPlot = ({ name, bytes }: ViewInfo): boolean => name.endsWith('.svg') && bytes <= MAX_IMAGE_BYTES;

function viewSection(ledger: Ledger, { evidenceId }: EvidenceRecord, view: ViewInfo): Html {
  const bytes = readFileSync(ledger.viewPath(evidenceId, view.name));
  // As an image, an SVG can run no script and load nothing.
  if (isPlot(view))
    return html`<h3>${view.name}</h3><img alt="${view.name}" src="data:image/svg+xml;base64,${bytes.toString('base64')}">`;
  const isDiff = /diff/.test(view.name);
  const body = bytes.includes(0)
    ? html`<p>Binary, ${view.bytes} bytes.</p>`
    : textBlock(decodeText(bytes), isDiff ? diffLine : undefined);
  const startsOpen = /^(diff|report|reduced)\b/.test(view.name);
  return html`<details ${startsOpen && 'open'}><summary>${view.name} (${view.lines} lines)</summary>${body}</details>`;
}

function sourceOf(ledger: Ledger, record: EvidenceRecord, wanted: unknown): { name: string; text: string } | undefined {
  if (typeof record.input.source === 'string') return { name: 'source', text: record.input.source };
  const file =
    record.inputFiles.find(({ path }) => typeof wanted === 'string' && basename(path) === basename(wanted)) ??
    record.inputFiles[0];
  const bytes = file && ledger.unchangedInput(record, file);
  return file && bytes ? { name: file.path, text: decodeText(bytes) } : undefined;
}

/** The source, beside its assembly where there is some, with the line of a finding marked. */
function codeSection(ledger: Ledger, record: EvidenceRecord, alwaysShow: boolean): Content {
  const { asm, location } = isObject(record.result) ? record.result : ({} as Record<string, unknown>);
  const { file, line: marked } = isObject(location) ? location : ({} as Record<string, unknown>);
  const hasAsm = typeof asm === 'string' && asm !== '';
  const source = hasAsm || alwaysShow ? sourceOf(ledger, record, file) : undefined;
  const numbered = (line: string, number: number) =>
    html`<i>${String(number).padStart(4)}  </i>${number === marked ? html`<mark>${line}</mark>` : line}`;
  return html`<div class="columns">${source && html`<div><h3>Source</h3><p class="meta">${source.name}</p>${textBlock(source.text, numbered)}</div>`}${
    hasAsm && html`<div><h3>Assembly</h3><p class="meta">${record.targetTriple ?? ''}&nbsp;</p>${textBlock(asm)}</div>`
  }</div>`;
}

export function viewsOf(ledger: Ledger, record: EvidenceRecord, isLead: boolean): Content {
  const plotsFirst = record.views.toSorted((a, b) => Number(isPlot(b)) - Number(isPlot(a)));
  return [codeSection(ledger, record, isLead), plotsFirst.map((view) => viewSection(ledger, record, view))];
}
