import { basename, join } from 'node:path';
import { BUILDS, type Context, defineTool, toolFailure, z } from 'ce-kit/plugin';
import { type Changes, REVISIONS } from 'ce-kit/toolchain';
import { isFolder } from '../../src/util/signature.ts';
import { counted } from '../../src/util/wording.ts';
import { CONFIG_NAME } from './analyzers/tidy-config.ts';
import { impactOf } from './project/affected.ts';
import { defaultBaseRef } from './project/base-ref.ts';
import { type Checkout, isGenerated, openCheckout } from './project/checkout.ts';
import { compareWithBase } from './project/compare.ts';
import { Survey } from './project/survey.ts';
import {
  checkoutArguments,
  firstFew,
  projectAnswer,
  projectReportSchema,
  renderProjectReport,
} from './project-report.ts';
import { renderGap, section } from './render.ts';
import { gapSchema, lineOf, lineSchema } from './report.ts';

const BUILD_SCRIPT = /^(CMakeLists\.txt|meson\.build|(GNU)?[Mm]akefile|.*\.cmake|.*\.h(pp)?\.(cmake\.)?in)$/;

async function changesOf(
  ctx: Context<unknown>,
  project: Checkout,
  given?: string,
): Promise<Changes & { against: string }> {
  const ref = given ?? (await defaultBaseRef(ctx, project.root));
  const revisions = await ctx.use(REVISIONS);
  const { base, files: all } = await revisions.changedFiles(project.root, ref ?? 'HEAD');
  const files = all.filter(({ path, untracked }) => !untracked || !isGenerated(project, join(project.root, path)));
  // In a CI checkout of one branch, comparing HEAD with itself would pass every change.
  if (!ref && files.length === 0)
    throw toolFailure(
      'UNAVAILABLE',
      'There is no default branch to compare with, and nothing is uncommitted.',
      'Give "against"; in a clone of one branch, fetch the other first.',
    );
  return { base, files, against: ref ?? 'HEAD' };
}

/** Parts of the change whose effect a comparison under today's settings cannot show. */
function blindSpots({ root }: Checkout, { files }: Changes): string[] {
  const note = (isMeant: (path: string) => boolean, text: string) => {
    const paths = files.map(({ path }) => path).filter(isMeant);
    return paths.length > 0 ? [`${text}: ${firstFew(paths).join(', ')}.`] : [];
  };
  return [
    ...note(
      (path) => basename(path) === CONFIG_NAME || BUILD_SCRIPT.test(basename(path)),
      "Both sides had today's flags, checks and generated headers, so what these changed is not counted",
    ),
    ...note((path) => isFolder(join(root, path)), "Both sides had today's submodules"),
  ];
}

export const review = defineTool({
  name: 'review',
  description:
    'Only the static findings that your change added since a git ref, uncommitted files included. Needs no set-up.',
  annotations: BUILDS,
  positional: ['projectDir'],
  inputSchema: z.object({
    against: z.string().min(1).optional().describe("Default: the pull request's base or main"),
    ...checkoutArguments,
  }),
  resultSchema: projectReportSchema.extend({
    against: z.string(),
    base: z.string().describe('The merge base'),
    existing: z.int().describe('Findings in the same sources that were there before'),
    totalFixed: z.int(),
    fixed: z.array(lineSchema).describe('With their places at the base'),
    noBaseline: z.array(gapSchema).describe('Sources whose findings in changed files all count as new'),
  }),
  async run(input, ctx) {
    const project = await openCheckout(ctx, input);
    const changes = await changesOf(ctx, project, input.against);
    const impact = await impactOf(ctx, project, changes.files);
    const survey = new Survey(ctx, project, input);
    survey.withoutCommand.push(
      ...impact.orphans.map((file) => ({ file, checked: false, reason: 'not checked, since no source includes it' })),
    );
    const { added, fixed, existing, noBaseline } = await compareWithBase(survey, impact, changes);

    const { against, base } = changes;
    const [gap] = noBaseline;
    const lacking = new Set(noBaseline.map(({ file }) => file)).size;
    const remarks = [
      changes.files.length === 0
        ? `nothing differs from ${against}, so nothing was checked (for the last commit, use --against HEAD~1)`
        : impact.affected.length === 0 && 'the change reaches no C or C++ source',
      fixed.length > 0 && `${fixed.length} fixed`,
      gap &&
        `${lacking === 1 ? gap.file : counted(lacking, 'source')} had no baseline (${gap.reason}), so old findings there may be listed`,
    ].filter((remark) => typeof remark === 'string');
    const scope = `${survey.files.length > 0 ? `in ${counted(survey.files.length, 'source')} ` : ''}against ${against} (${base.slice(0, 9)})`;
    const answer = projectAnswer(survey, added, input, { scope, remarks, areNew: true });
    return {
      ...answer,
      limitations: [...answer.limitations, ...blindSpots(project, changes)],
      result: {
        ...answer.result,
        against,
        base,
        existing,
        totalFixed: fixed.length,
        fixed: fixed.slice(0, input.limit).map(lineOf),
        noBaseline,
      },
    };
  },
  render: (report, terminal) =>
    renderProjectReport(report, terminal, [
      section(
        'Fixed',
        firstFew(report.fixed.map(({ file, line, message }) => terminal.green(`${file}:${line}: ${message}`))),
        terminal,
      ),
      section('No baseline', firstFew(report.noBaseline.map(renderGap)), terminal),
    ]),
});
