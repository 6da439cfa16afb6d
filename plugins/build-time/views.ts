import { abridged, duration, shortened } from '../../src/util/figures.ts';
import { drawing, element, FAINT_INK, label, tooltip } from '../../src/util/svg.ts';
import type { TimeResult } from './result.ts';
import type { Timed } from './timer.ts';

/** In the Trace Event format, with a track for each file. `parsed` stands in where the compiler kept no trace. */
export function traceOf(jobs: Timed[], show: (path: string) => string, parsed: Map<string, number>): string {
  const event = (tid: number, cat: string, name: string, startMs: number, ms: number) => ({
    ph: 'X',
    pid: 1,
    tid,
    cat,
    name,
    ts: Math.round(1000 * startMs),
    dur: Math.round(1000 * ms),
  });
  const track = (tid: number, name: string) => ({ ph: 'M', pid: 1, tid, name: 'thread_name', args: { name } });
  const events = [
    ...jobs.flatMap(({ unit, ms, spans }, index) => [
      track(index + 1, show(unit.file)),
      event(index + 1, 'file', show(unit.file), 0, ms),
      ...spans.map((span) =>
        event(
          index + 1,
          span.kind,
          span.kind === 'header' ? show(span.name) : abridged(span.name, 200),
          span.startMs,
          span.ms,
        ),
      ),
    ]),
    ...[...parsed].flatMap(([header, ms], index) => [
      track(jobs.length + index + 1, `${show(header)}, parsed alone`),
      event(jobs.length + index + 1, 'header', show(header), 0, ms),
    ]),
  ];
  return `{"traceEvents":[\n${events.map((each) => JSON.stringify(each)).join(',\n')}\n]}\n`;
}

const [NAME_WIDTH, BAR_WIDTH, ROW, MOST_ROWS] = [430, 400, 20, 12];

export function drawTimes({ totalMs, files, headers, templates, criticalPath = [] }: TimeResult): string {
  const groups: [title: string, colour: string, rows: { name: string; ms?: number; note?: string }[]][] = [
    [
      'Headers, over all the files that read them',
      '#fdae6b',
      headers.map((header) => ({
        name: header.file,
        ms: header.totalMs,
        note: `${header.includers} × ${duration(header.ms)}`,
      })),
    ],
    ['Files', '#6baed6', files.map(({ file, ms }) => ({ name: file, ms }))],
    [
      'Templates',
      '#9e9ac8',
      templates.map(({ name, ms, instances }) => ({ name, ms, note: `${instances} instances` })),
    ],
    [
      'Critical path of the last build, by the clock',
      '#74c476',
      criticalPath.map(({ output, ms }) => ({ name: output, ms })),
    ],
  ];
  const longest = Math.max(1, ...groups.flatMap(([, , rows]) => rows.slice(0, MOST_ROWS).map(({ ms = 0 }) => ms)));
  let y = 34;
  const parts = groups.flatMap(([title, fill, rows]) => {
    if (rows.length === 0) return [];
    y += ROW + 6;
    const heading = label(16, y, title, { 'font-weight': 'bold' });
    const bars = rows.slice(0, MOST_ROWS).flatMap(({ name, ms, note }) => {
      y += ROW;
      const width = ((ms ?? 0) / longest) * BAR_WIDTH;
      const figure = [ms === undefined ? '' : duration(ms), note].filter(Boolean).join(', ');
      return [
        label(16, y, name.length > 55 ? `…${name.slice(-54)}` : name),
        element('rect', { x: NAME_WIDTH, y: y - 12, width, height: ROW - 5, fill }, tooltip(shortened(name, 300))),
        label(NAME_WIDTH + width + 6, y, figure, { fill: FAINT_INK }),
      ];
    });
    return [heading, ...bars];
  });
  return drawing(NAME_WIDTH + BAR_WIDTH + 210, y + ROW, `Compile time: ${duration(totalMs)} in all`, parts);
}
