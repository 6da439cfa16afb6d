import { join } from 'node:path';
import { BUILDS, defineTool, toolFailure, z } from 'ce-kit/plugin';
import { isInside } from '../../src/util/paths.ts';
import { counted } from '../../src/util/wording.ts';
import { distinct } from './findings/finding.ts';
import { mergeFindings } from './findings/merge.ts';
import { openCheckout } from './project/checkout.ts';
import { guessSource, listedSources, trackedSources } from './project/sources.ts';
import { findingsIn, Survey } from './project/survey.ts';
import { checkoutArguments, projectAnswer, projectReportSchema, renderProjectReport } from './project-report.ts';

export const audit = defineTool({
  name: 'audit',
  description:
    'Statically check every tracked C and C++ source of a project. The results are kept as a baseline for review.',
  annotations: BUILDS,
  positional: ['projectDir'],
  inputSchema: z.object(checkoutArguments),
  resultSchema: projectReportSchema,
  async run(input, ctx) {
    const project = await openCheckout(ctx, input);
    const paths = (await trackedSources(ctx, project)).filter((path) =>
      isInside(join(project.root, path), project.folder),
    );
    if (paths.length === 0)
      throw toolFailure(
        'NOT_FOUND',
        `Git tracks no C or C++ source in ${project.folder}.`,
        'Add them with git add, or correct "projectDir".',
      );
    const listed = await listedSources(ctx, project);
    const survey = new Survey(ctx, project, input);
    const found = await survey.each(paths, async (path) => {
      const source = listed.get(path) ?? (await guessSource(ctx, project, listed, path));
      return findingsIn(await survey.today(source, await survey.jobFor(source)));
    });
    const scope = `in ${counted(survey.files.length, 'source')}`;
    return projectAnswer(survey, mergeFindings(distinct(found.flat())), input, { scope, areNew: false });
  },
  render: (report, terminal) => renderProjectReport(report, terminal),
});
