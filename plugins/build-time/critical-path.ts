import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { addTo } from '../../src/util/collections.ts';
import { isFile } from '../../src/util/signature.ts';

export interface Step {
  output: string;
  ms: number;
}

/** How long each output took when it was last made. */
export function parseLog(log: string): Map<string, number> {
  const rows = [...log.matchAll(/^(\d+)\t(\d+)\t\d+\t([^\t\n]+)\t/gm)];
  return new Map(rows.map(([, start, end, output = '']) => [output, Number(end) - Number(start)]));
}

/** The slowest chain of steps that must follow each other, from the graph that `ninja -t graph` draws. */
export function longestPath(graph: string, times: Map<string, number>): Step[] {
  const names = new Map([...graph.matchAll(/^"(\w+)" \[label="(.*)"\]$/gm)].map(([, node, name]) => [node, name]));
  const inputs = new Map<string, string[]>();
  for (const [, from = '', to = ''] of graph.matchAll(/^"(\w+)" -> "(\w+)"/gm)) addTo(inputs, to, from);
  type Path = { steps: Step[]; ms: number };
  const none: Path = { steps: [], ms: 0 };
  const known = new Map<string, Path>();
  const longest = (nodes: Iterable<string>) =>
    [...nodes].map(pathTo).reduce((best, path) => (path.ms > best.ms ? path : best), none);
  function pathTo(node: string): Path {
    const found = known.get(node);
    if (found) return found;
    known.set(node, none);
    const [before, output = ''] = [longest(inputs.get(node) ?? []), names.get(node)];
    const ms = times.get(output);
    const path = ms === undefined ? before : { steps: [...before.steps, { output, ms }], ms: before.ms + ms };
    known.set(node, path);
    return path;
  }
  return longest(inputs.keys()).steps;
}

/** Nothing unless Ninja has built in this folder. Drawing the graph runs no command of the build's. */
export async function criticalPathOf(ctx: Context<unknown>, buildDir: string | undefined): Promise<Step[] | undefined> {
  const log = buildDir && join(buildDir, '.ninja_log');
  const ninja = log && isFile(log) && (await ctx.findBinary('ninja'));
  if (!ninja) return undefined;
  const times = parseLog(readFileSync(log, 'utf8'));
  times.delete('build.ninja');
  const { stdout, exitCode } = await ctx.exec(ninja, ['-t', 'graph'], { cwd: buildDir });
  return exitCode === 0 ? longestPath(stdout, times) : undefined;
}
