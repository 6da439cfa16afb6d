import { join } from 'node:path';
import { type CompileTiming, sourceNameOf, type TemplateCost } from 'ce-kit/toolchain';
import { detached } from '../../src/util/file-memo.ts';
import { readLeftBehind } from '../../src/util/left-behind.ts';

const MOST_BYTES = 256 * 1024 ** 2;
/** A class's dump is short whatever the class holds, so each counts as a small function would. */
const WEIGHT_OF_A_CLASS = 300;

/** `-time` writes a line for each program that the driver ran, which starts with its user and system seconds. */
export function parseCpuMs(text: string): number | undefined {
  const seconds = [...text.matchAll(/^([\d.e+-]+) ([\d.e+-]+) /gm)].map(
    ([, user, system]) => Number(user) + Number(system),
  );
  return seconds.length > 0 ? 1000 * seconds.reduce((sum, each) => sum + each, 0) : undefined;
}

/** gcc times no template by itself, so its dumps of classes and of function bodies tell how much each one made. */
export function parseInstances(classes: string, functions: string): TemplateCost[] {
  const found = new Map<string, TemplateCost>();
  const add = (instance: string, weight: number) => {
    const name = detached(sourceNameOf(instance));
    const cost = found.get(name) ?? { name, instances: 0, weight: 0 };
    if (/^\w/.test(name)) found.set(name, { name, instances: cost.instances + 1, weight: cost.weight + weight });
  };
  // An unnamed class and a lambda have angle brackets too.
  for (const [, name = ''] of classes.matchAll(/^Class (.*>)$/gm))
    if (!name.includes('::<') && !name.startsWith('<')) add(name, WEIGHT_OF_A_CLASS);
  for (const body of functions.split(/^;; Function /m)) {
    const head = body.slice(0, body.indexOf('\n'));
    // Without spaces, since a deeply nested body is mostly indentation.
    if (head.includes(' [with '))
      add(head.slice(0, head.indexOf(' [with ')), body.slice(head.length).replace(/ +/g, '').length);
  }
  return [...found.values()];
}

export const timing: CompileTiming = {
  flags: ({ unit }, folder, detailed) => [
    `-time=${join(folder, 'times')}`,
    ...(detailed ? ['-H'] : []),
    ...(detailed && unit.language === 'c++'
      ? [`-fdump-lang-class=${join(folder, 'classes')}`, `-fdump-tree-original=${join(folder, 'functions')}`]
      : []),
  ],
  read(folder) {
    const text = (name: string) => readLeftBehind(join(folder, name), MOST_BYTES)?.toString() ?? '';
    return { cpuMs: parseCpuMs(text('times')), templates: parseInstances(text('classes'), text('functions')) };
  },
};
