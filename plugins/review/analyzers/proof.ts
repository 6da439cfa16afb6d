import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { type Analyzer, type Compiler, EXTENSIONS, type Language, type ReadyAnalyzer } from 'ce-kit/toolchain';

async function faultOf(
  ctx: Context<unknown>,
  { planted }: Analyzer,
  ready: ReadyAnalyzer,
  language: Language,
): Promise<string> {
  const directory = ctx.scratch('planted');
  const analyze = (name: 'buggy' | 'repaired') => {
    const file = join(directory, name + EXTENSIONS[language][0]);
    writeFileSync(file, planted[name]);
    return ready.analyze({ file, language, flags: [], directory });
  };
  const [buggy, repaired] = await Promise.all([analyze('buggy'), analyze('repaired')]);
  const incomplete = buggy.incomplete ?? repaired.incomplete;
  if (incomplete) return `failed on its planted case: ${incomplete}`;
  if (!buggy.findings.some(({ check }) => check.includes(planted.check))) return 'missed its planted bug';
  return repaired.findings.length > 0 ? 'blamed the repaired twin of its planted bug' : '';
}

/** Throws UNAVAILABLE unless the analyzer tells its planted bug from the repaired twin. A pass is remembered. */
export async function prove(
  ctx: Context<unknown>,
  analyzer: Analyzer,
  compiler: Compiler,
  language: Language,
): Promise<void> {
  const ready = await analyzer.prepare({ compiler, language });
  if ('notApplicable' in ready) return;
  const fault = await ctx.remember(
    ['analyzer proof', analyzer.name, analyzer.planted, ready.identity, language],
    () => faultOf(ctx, analyzer, ready, language),
    (found) => !found,
  );
  if (fault)
    throw toolFailure('UNAVAILABLE', `${analyzer.name} ${fault}.`, `Repair or reinstall it: ${analyzer.install}`);
}
