import { dirname } from 'node:path';
import { type Alias, BUILDS, defineTool, pageArguments, toolFailure, z } from 'ce-kit/plugin';
import { PROGRAMS, sourceArguments } from 'ce-kit/toolchain';
import { displayPath } from '../../src/util/paths.ts';
import { signatureOf } from '../../src/util/signature.ts';
import { analyzeUnit } from './analyze.ts';
import { withoutSilencers } from './analyzers/flags.ts';
import { isPackaged } from './analyzers/identity.ts';
import { analyzerArguments, planSteps, reportSteps } from './analyzers/plan.ts';
import { distinct, type Naming } from './findings/finding.ts';
import { mergeFindings } from './findings/merge.ts';
import { describeLines } from './lines/changed.ts';
import { missedInSource } from './lines/reach.ts';
import { renderReport } from './render.ts';
import { answerFor, reportSchema } from './report.ts';

/** The other server takes one analysis at a time, and compiles everything as C++20. */
const ALIASES: Alias[] = [
  {
    name: 'static_check_file',
    translate: ({ source, analysis, ...rest }) => ({ file: source, analyzers: analysis, ...rest }),
  },
  {
    name: 'static_check_snippet',
    translate: ({ text, analysis, ...rest }) => ({
      ...(rest.language ? {} : { language: 'c++', options: '-std=c++20' }),
      ...{ source: text, analyzers: analysis, ...rest },
    }),
  },
];

export const staticCheck = defineTool({
  name: 'static_check',
  description:
    "Check a C or C++ file or snippet without running it: clang-tidy, -Wthread-safety, warnings and GCC's analyzer.",
  annotations: BUILDS,
  aliases: ALIASES,
  inputSchema: z.object({ ...sourceArguments, ...analyzerArguments, ...pageArguments(50) }),
  resultSchema: reportSchema,
  async run(input, ctx) {
    const programs = await ctx.use(PROGRAMS);
    const program = await programs.resolve(input);
    const unit = { ...program.units[0], flags: withoutSilencers(program.units[0].flags) };
    programs.checkUnit(unit);
    const { language, file } = unit;
    if (language !== 'c' && language !== 'c++')
      throw toolFailure('INVALID_INPUT', `static_check reads C and C++, not ${language}.`, 'Give a C or C++ source.');
    const compiler = unit.compiler ?? program.compiler;
    const isInScratch = program.inline || input.file?.startsWith('evidence:');
    const top = isInScratch ? dirname(file) : ctx.host.cwd;
    const naming: Naming = {
      nameOf: (path) => displayPath(path, top),
      owns: (path) => path === file || !isPackaged(path),
      prefixes: [top],
    };

    const signature = signatureOf(file);
    const settingsFrom = isInScratch ? undefined : file;
    const steps = await planSteps(ctx, { compiler, language, settingsFrom, checks: input.checks }, input.analyzers);
    const results = await Promise.all(
      steps.flatMap(({ analyzer, ready }) =>
        ready ? analyzeUnit(ctx, analyzer, ready, unit, naming).then((result) => ({ analyzer, ready, ...result })) : [],
      ),
    );
    for (const { analyzer, output, limitations } of results) {
      if (output) ctx.saveView(`${analyzer}.txt`, output);
      for (const limitation of limitations) ctx.noteLimitation(limitation);
    }

    const name = naming.nameOf(file);
    const findings = mergeFindings(distinct(results.flatMap((result) => result.findings)));
    const unparsed = results.flatMap(({ analyzer, incomplete }) =>
      incomplete ? { file: name, analyzer, reason: incomplete } : [],
    );
    const analyzers = results.flatMap(({ ready, incomplete }) => (incomplete ? [] : ready));
    const passes = [{ command: { compiler, unit }, analyzers }];
    const missed = analyzers.length > 0 ? await missedInSource(ctx, passes, file) : undefined;
    const skipped = missed?.lines.length && `${name}:${describeLines(missed.lines)}`;
    const { answer } = answerFor(ctx, { findings, plan: reportSteps(steps), unparsed }, input, {
      noun: 'finding',
      scope: `in ${name}`,
      remarks: skipped ? [`${skipped} not checked, in #if branches that were not taken`] : [],
      problem: findings.some(({ tier }) => tier !== 'style'),
      evidence: {
        subject: [
          signature === signatureOf(file)
            ? { holds: `${name} was the same from start to end` }
            : { lacks: `${name} changed during the analysis`, fix: 'Call it again' },
        ],
        reach: [
          missed?.isAll && {
            lacks: `all the code of ${name} is in #if branches that were not taken`,
            fix: 'Give the "options" that compile it',
          },
        ],
      },
    });
    return { ...answer, targetTriple: compiler.target };
  },
  render: (report, terminal) => renderReport(report, terminal),
});

declare module 'ce-kit/plugin' {
  interface Tools {
    static_check: typeof staticCheck;
  }
}
