import { expect, test } from 'vitest';
import { longestPath, parseLog } from '../../../plugins/build-time/critical-path.ts';
import { parseCpuMs, parseInstances } from '../../../plugins/gcc/timing.ts';
import { parseTrace, templatesOf } from '../../../plugins/llvm-opt/timing.ts';
import { survivesDamage } from '../optimizer/mangled-text.js';

const LOG =
  '# ninja log v5\n0\t900\t1\tslow.o\ta\n0\t500\t1\tgen.h\tb\n500\t1100\t1\tquick.o\tc\n1100\t1150\t1\tapp\td\n';
const GRAPH = `digraph ninja {
"0x1" [label="app"]
"0x9" [label="link", shape=ellipse]
"0x9" -> "0x1"
"0x2" -> "0x9" [arrowhead=none]
"0x3" -> "0x9" [arrowhead=none]
"0x2" [label="slow.o"]
"0x3" [label="quick.o"]
"0x4" -> "0x3" [label=" cc"]
"0x4" [label="gen.h"]
}
`;
const CLASSES = 'Class Fib<3>\n   size=1 align=1\n\nClass Fib<2>\n\nClass Plain\n';
const FUNCTIONS =
  ';; Function T q::twice(T) [with T = int] (null)\nreturn <retval> = x * 2;\n;; Function long int f() (null)\n{}\n';

test('the critical path follows dependencies, and not the slowest step', () => {
  expect(longestPath(GRAPH, parseLog(LOG)).map(({ output }) => output)).toEqual(['gen.h', 'quick.o', 'app']);
});

test("gcc's times and instances", () => {
  expect(parseCpuMs('0.5 0.25 cc1plus -quiet a.cpp\n0.25 0 as --64\n')).toBe(1000);
  expect(parseInstances(CLASSES, FUNCTIONS)).toMatchObject([
    { name: 'Fib', instances: 2 },
    { name: 'q::twice', instances: 1 },
  ]);
});

test("both forms of clang's trace, in which a recursive template's time counts once", () => {
  const event = (name, detail, ts, dur) => ({ ph: 'X', name, ts, dur, args: { detail } });
  const traceEvents = [
    { ph: 'b', name: 'Source', ts: 1000, args: { detail: 'new.h' } },
    { ph: 'e', name: 'Source', ts: 3000 },
    event('Source', 'old.h', 4000, 9000),
    event('InstantiateClass', 'Fib<2>', 6000, 1000),
    event('InstantiateClass', 'Fib<3>', 5000, 4000),
    null,
  ];
  const spans = parseTrace({ traceEvents });
  expect(spans.slice(0, 2)).toMatchObject([
    { name: 'new.h', ms: 2 },
    { name: 'old.h', ms: 9 },
  ]);
  expect(templatesOf(spans)).toMatchObject([{ name: 'Fib', instances: 2, ms: 4 }]);
});

test('damaged logs, graphs and dumps are survived', () =>
  survivesDamage(
    (text) => [longestPath(text, parseLog(text)), parseInstances(text, text), parseCpuMs(text)],
    [LOG, GRAPH, CLASSES, FUNCTIONS],
  ));
