import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import {
  addFlags,
  atLevel,
  type Compiler,
  lineageOf,
  PROGRAMS,
  type Program,
  portProgram,
  REGISTRY,
  type Unit,
} from 'ce-kit/toolchain';
import { compareVersions } from '../../../src/util/versions.ts';
import { compilersFor } from '../lab/compilers.ts';
import { observe } from '../lab/outcome.ts';
import type { Location } from '../source/sources.ts';
import { instrument, type Registry, type Site } from './instrument.ts';
import { mayAlias, typeNameOf } from './ir.ts';
import { MARK, RUNTIME } from './runtime.ts';

const EVENT = new RegExp(`^${MARK} (read|write|reuse|overlap) (\\d+) (\\d+)$`, 'gm');

/**
 * Two accesses to the same byte that the optimiser may take to be apart.
 * read: a load of what was stored as another type. write: a store of another type to a declared object.
 * reuse: the same in allocated memory, which is lawful. overlap: through a restrict parameter and beside it.
 */
export interface Clash {
  kind: string;
  location?: Location;
  earlierLine?: number;
  types: [earlier: string, later: string];
}

export interface Trace {
  clashes: Clash[];
  /** To be compared with the reference's: a run that went another way, or was cut short, clears nothing. */
  behaviour: string;
  /** The type facts came from the lineage of the program's own compiler. */
  isOwnView: boolean;
}

export function parseClashes(stderr: string, sites: Site[]): Clash[] {
  return [...stderr.matchAll(EVENT)].flatMap(([, kind = '', first, second]) => {
    const [earlier, later] = [sites[Number(first) - 1], sites[Number(second) - 1]];
    if (!earlier || !later) return [];
    if (kind === 'overlap' ? !earlier.restricted && !later.restricted : mayAlias(earlier.path, later.path)) return [];
    const location = later.file ? { file: later.file, line: later.line } : undefined;
    return [{ kind, location, earlierLine: earlier.line, types: [typeNameOf(earlier.path), typeNameOf(later.path)] }];
  });
}

/** The newest compiler that shows its type facts, with the flags that ask for them. */
async function tracerFor(ctx: Context<unknown>, program: Program): Promise<[Compiler, string[]] | undefined> {
  const registry = await ctx.use(REGISTRY);
  for (const compiler of (await compilersFor(ctx, program)).sort((a, b) => compareVersions(b.version, a.version))) {
    const { typedIr } = await registry.familyOf(compiler);
    if (typedIr && compareVersions(compiler.version, typedIr.sinceVersion) >= 0) return [compiler, typedIr.flags];
  }
  return undefined;
}

async function tracedUnit(ctx: Context<unknown>, tracer: Compiler, unit: Unit, registry: Registry) {
  const programs = await ctx.use(PROGRAMS);
  const { success, path } = await programs.compile(tracer, unit, 'ir');
  if (!success) return undefined;
  writeFileSync(path, instrument(readFileSync(path, 'latin1'), registry), 'latin1');
  const flags = ['-O0', '-w', ...unit.flags.filter((flag) => /^-(m|pthread)/.test(flag))];
  return { ...unit, file: path, language: 'llvm-ir' as const, flags };
}

/**
 * Runs the program unoptimised and checks each access against the type and restrict facts that clang gives its optimiser.
 * Unlike TySan it lets a store change the type of memory, as the languages do. Gives nothing where it cannot run.
 */
export async function traceAccesses(ctx: Context<unknown>, program: Program): Promise<Trace | undefined> {
  const [tracer, flags = []] = (await tracerFor(ctx, program)) ?? [];
  if (!tracer) return undefined;
  const tagged = addFlags(atLevel(portProgram(program, tracer, 'behaviour'), '-O1'), ...flags);
  const registry: Registry = { sites: [], tags: new Map() };
  const units = await Promise.all(
    tagged.units.map((unit) => tracedUnit(ctx, tracer, { ...unit, compiler: undefined }, registry)),
  );
  if (!units.every((unit) => unit !== undefined)) return undefined;

  const directory = ctx.scratch('tracer');
  const isCxx = program.units.some(({ language }) => language === 'c++');
  const runtime: Unit = {
    file: join(directory, isCxx ? 'tracer.cpp' : 'tracer.c'),
    language: isCxx ? 'c++' : 'c',
    flags: ['-O1'],
    directory,
  };
  writeFileSync(runtime.file, RUNTIME);
  const { run, behaviour } = await observe(ctx, {
    ...tagged,
    units: [...units, runtime] as Unit[] as Program['units'],
  });
  if (!run) return undefined;
  const clashes = parseClashes(run.stderr, registry.sites);
  ctx.saveView(
    'accesses.json',
    JSON.stringify({ compiler: tracer.id, sites: registry.sites.length, clashes }, null, 2),
  );
  return { clashes, behaviour, isOwnView: lineageOf(tracer) === lineageOf(program.compiler) };
}
