import { join } from 'node:path';
import { type CompileTimes, type CompileTiming, sourceNameOf, type TemplateCost } from 'ce-kit/toolchain';
import { readLeftBehind } from '../../src/util/left-behind.ts';
import { entriesOf } from '../../src/util/store.ts';
import { isObject } from '../../src/util/text.ts';
import { compareVersions } from '../../src/util/versions.ts';

const MOST_BYTES = 256 * 1024 ** 2;
type Span = NonNullable<CompileTimes['spans']>[number];

const KINDS = new Map<unknown, Span['kind']>([
  ['Source', 'header'],
  ['InstantiateClass', 'template'],
  ['InstantiateFunction', 'template'],
  ...['ExecuteCompiler', 'Frontend', 'Backend', 'Optimizer', 'CodeGenPasses', 'PerformPendingInstantiations'].map(
    (name): [string, Span['kind']] => [name, 'phase'],
  ),
]);

/** Reads `-ftime-trace`. From clang 19 on, a header is two events, and the one that ends it comes straight after. */
export function parseTrace(json: unknown): Span[] {
  const events = isObject(json) && Array.isArray(json.traceEvents) ? json.traceEvents.filter(isObject) : [];
  const spans = events.flatMap((event, index): Span[] => {
    const kind = KINDS.get(event.name);
    const micros = event.ph === 'b' ? Number(events[index + 1]?.ts) - Number(event.ts) : Number(event.dur);
    const name = kind !== 'phase' && isObject(event.args) ? event.args.detail : event.name;
    return kind && micros >= 0
      ? [{ kind, name: String(name), startMs: Number(event.ts) / 1000, ms: micros / 1000 }]
      : [];
  });
  return spans.sort((a, b) => a.startMs - b.startMs || b.ms - a.ms);
}

/** An instance inside another of the same template adds to the count, and not to the time. */
export function templatesOf(spans: Span[]): TemplateCost[] {
  const found = new Map<string, { instances: number; ms: number; end: number }>();
  for (const span of spans.filter(({ kind }) => kind === 'template')) {
    const name = sourceNameOf(span.name);
    const { instances, ms, end } = found.get(name) ?? { instances: 0, ms: 0, end: 0 };
    const isNested = span.startMs < end;
    found.set(name, {
      instances: instances + 1,
      ms: isNested ? ms : ms + span.ms,
      end: isNested ? end : span.startMs + span.ms,
    });
  }
  return [...found].map(([name, { instances, ms }]) => ({ name, instances, ms, weight: ms }));
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const timing: CompileTiming = {
  flags: ({ compiler }, folder, detailed) => [
    ...(compareVersions(compiler.version, '12') >= 0 ? [`-fproc-stat-report=${join(folder, 'times')}`] : []),
    ...(detailed ? ['-H', '-ftime-trace'] : []),
  ],
  read(folder) {
    const text = (name: string) => readLeftBehind(join(folder, name), MOST_BYTES)?.toString() ?? '';
    // A line for each program, which ends with its CPU microseconds, the user's part of them, and its memory.
    const micros = [...text('times').matchAll(/,(\d+),\d+,\d+$/gm)].map(([, cpu]) => Number(cpu));
    const trace = entriesOf(folder).find((name) => name.endsWith('.json'));
    const spans = trace ? parseTrace(parsed(text(trace))) : undefined;
    const cpuMs = micros.length > 0 ? micros.reduce((sum, each) => sum + each, 0) / 1000 : undefined;
    return { cpuMs, spans, templates: templatesOf(spans ?? []) };
  },
};
