import { join } from 'node:path';
import { type Gap, z } from 'ce-kit/plugin';
import { mapInParallel } from '../../../src/util/parallel.ts';
import { describeLines } from '../lines/changed.ts';
import { type Miss, missedLines } from '../lines/reach.ts';
import { RENAMING } from '../lines/renumbered.ts';
import { isGenerated } from './checkout.ts';
import type { Edit } from './edits.ts';
import type { Survey } from './survey.ts';

export const uncheckedSchema = z.object({
  file: z.string(),
  lines: z.string().describe('As in "4-6, 9"'),
  reason: z.string(),
});
export type Unchecked = z.output<typeof uncheckedSchema> & { gap: Gap };

const WHY: Record<Miss | 'generated' | 'renamed', Gap> = {
  unread: {
    ground: 'reach',
    lacks: 'no C or C++ command that was analysed reads that file',
    fix: 'Use it in a source, or give the "buildDir" of a build that does',
  },
  skipped: {
    ground: 'reach',
    lacks: 'no command takes that #if branch',
    fix: 'Give the "options" or the "buildDir" that compile it',
  },
  unseen: {
    ground: 'reach',
    lacks: "the build's compiler takes that #if branch, and no analyzer that ran does",
    fix: 'Add "warnings" to "analyzers"',
  },
  silenced: {
    ground: 'channel',
    lacks: 'the file is read as a system header, in which no warning is shown',
    fix: 'Check it on its own with static_check',
  },
  renamed: {
    ground: 'channel',
    lacks: 'a #line directive above it gives its findings to another file',
    fix: 'Read those lines, or the file that they were made from',
  },
  generated: {
    ground: 'channel',
    lacks: 'the file lies in a build folder, whose findings are left out',
    fix: 'Check it on its own with static_check',
  },
};

async function uncheckedIn(survey: Survey, { path, code }: Edit): Promise<Unchecked[]> {
  const { ctx, project } = survey;
  const isNamedAlready = survey.unanalysed.includes(path) || survey.unparsed.some(({ file }) => file === path);
  if (!code?.lines.length || isNamedAlready) return [];
  const file = join(project.root, path);
  const renamedFrom = code.outline.lines.find(({ text }) => RENAMING.test(text))?.last ?? Infinity;
  const renamed = code.lines.filter(({ first }) => first > renamedFrom);
  const own = code.lines.filter(({ first }) => first <= renamedFrom);
  const missed = isGenerated(project, file)
    ? new Map([['generated', own] as const])
    : await missedLines(ctx, survey.passesOver(file), file, code.outline, own);
  return [...missed, ['renamed', renamed] as const].flatMap(([miss, spans]) => {
    if (spans.length === 0) return [];
    const [why, lines] = [WHY[miss], describeLines(spans)];
    const lacks = `the change at ${path}:${lines} was not checked, since ${why.lacks}`;
    return { file: path, lines, reason: why.lacks, gap: { ...why, lacks } };
  });
}

/** The changed lines that no analysis of the survey is shown to have gone through. */
export const uncheckedLines = async (survey: Survey, edits: Edit[]): Promise<Unchecked[]> =>
  (await mapInParallel(edits, survey.ctx.host.limits.jobs, (edit) => uncheckedIn(survey, edit))).flat();
