import { type Context, z } from 'ce-kit/plugin';
import { DIAGNOSTICS, diagnosticSchema, formatDiagnostic, type Project, type ProjectBuild } from 'ce-kit/toolchain';
import { text } from '../../src/util/optional-fields.ts';
import { counted } from '../../src/util/wording.ts';

const MAX_DIAGNOSTICS = 50;
const LOG_END_LINES = 20;

export const buildReportFields = { diagnosticCount: z.int(), diagnostics: z.array(diagnosticSchema), logEnd: text };
type BuildReport = z.output<z.ZodObject<typeof buildReportFields>>;

/** A build's diagnostics for a reply, with its logs kept as views. `failure` is a sentence, for a build that failed. */
export async function reportBuild(
  ctx: Context<unknown>,
  project: Project,
  build: ProjectBuild,
): Promise<{ failure?: string; report: BuildReport }> {
  const { failedStep, logs } = build;
  for (const [step, log] of Object.entries(logs)) if (log !== undefined) ctx.saveView(`${step}.log`, log);
  const all = await (await ctx.use(DIAGNOSTICS)).ofProject(project, build);
  const errors = all.filter(({ severity }) => severity === 'error');
  const isExplained = !failedStep || errors.some(({ file, cause }) => file || cause);
  const logEnd = (logs.build || logs.configure || '').trimEnd().split('\n').slice(-LOG_END_LINES).join('\n');
  const more = errors.length > 1 ? ` (and ${counted(errors.length - 1, 'more error')})` : '';
  const first = errors[0] && formatDiagnostic(errors[0]).slice(0, 500);
  return {
    failure: failedStep && `The ${failedStep} failed${first ? `: ${first}${more}` : '.'}`,
    report: {
      diagnosticCount: all.length,
      diagnostics: all.slice(0, MAX_DIAGNOSTICS),
      logEnd: isExplained ? undefined : logEnd,
    },
  };
}

export function renderBuild({ diagnostics = [], logEnd }: Partial<BuildReport>): string {
  const lines = diagnostics.flatMap((found) => [
    formatDiagnostic(found),
    found.origin?.text && `    ${found.origin.text}`,
  ]);
  return [...lines, logEnd].filter(Boolean).join('\n');
}
