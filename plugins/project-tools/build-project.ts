import { CHANGES, defineTool, timeoutArgument, z } from 'ce-kit/plugin';
import { buildArguments, diagnosticSchema, formatDiagnostic, PROJECT_FINDER, projectArguments } from 'ce-kit/toolchain';
import { unlessEmpty } from '../../src/util/collections.ts';
import { text, texts, toggle } from '../../src/util/optional-fields.ts';
import { counted } from '../../src/util/wording.ts';

const MAX_DIAGNOSTICS = 50;
const LOG_END_LINES = 20;

export const buildProject = defineTool({
  name: 'build_project',
  description: "Configure a project if needed, build it, and parse the diagnostics. Runs the project's code.",
  annotations: { ...CHANGES, openWorldHint: true },
  positional: ['projectDir'],
  inputSchema: z.object({
    ...projectArguments,
    ...buildArguments,
    configurePreset: text.describe('A CMake configure preset'),
    buildPreset: text.describe('A CMake build preset'),
    generator: text.describe('A CMake generator, such as Ninja'),
    variables: z.record(z.string(), z.string()).optional().describe('As with -D'),
    targets: texts.describe('Default: what the project builds by default'),
    configureOnly: toggle.describe('Stop before building'),
    ...timeoutArgument,
  }),
  resultSchema: z.object({
    success: z.boolean(),
    buildDir: z.string(),
    configured: z.boolean(),
    failedStep: z.enum(['configure', 'build']).optional(),
    diagnosticCount: z.int(),
    diagnostics: z.array(diagnosticSchema),
    logEnd: text,
    sourceChanges: texts,
  }),
  async run(input, ctx) {
    const finder = await ctx.use(PROJECT_FINDER);
    const project = await finder.open(
      { ...input, preset: input.configurePreset ?? input.buildPreset },
      { unconfigured: true, mayCreate: true },
    );
    const { buildDir, configured, failedStep, logs, ...build } = await project.build(input);
    for (const [step, log] of Object.entries(logs)) if (log !== undefined) ctx.saveView(`${step}.log`, log);

    const all = build.diagnostics.toSorted((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
    const error = all.find(({ severity }) => severity === 'error');
    const isExplained = !failedStep || all.some(({ severity, file }) => severity === 'error' && file);
    const logEnd = (logs.build || logs.configure || '').trimEnd().split('\n').slice(-LOG_END_LINES).join('\n');
    const sourceChanges = unlessEmpty(build.sourceChanges);
    const done = input.configureOnly ? 'Configured' : `Built ${input.targets?.join(', ') || 'everything'} in`;
    return {
      summary: failedStep
        ? `The ${failedStep} failed${error ? `: ${formatDiagnostic(error).slice(0, 300)}` : '.'}`
        : `${done} ${buildDir}${all.length > 0 ? `, with ${counted(all.length, 'warning')}` : ''}.`,
      problem: failedStep !== undefined,
      result: {
        ...{ success: !failedStep, buildDir, configured, failedStep },
        diagnosticCount: all.length,
        diagnostics: all.slice(0, MAX_DIAGNOSTICS),
        logEnd: isExplained ? undefined : logEnd,
        sourceChanges,
      },
      observed: sourceChanges ? [`The configure changed the source folder: ${sourceChanges.join(', ')}.`] : [],
      limitations: ['The build ran as it would from a shell, outside the sandbox.'],
    };
  },
  render: ({ diagnostics, logEnd = '' }) => [...diagnostics.map(formatDiagnostic), logEnd].join('\n'),
});

declare module 'ce-kit/plugin' {
  interface Tools {
    build_project: typeof buildProject;
  }
}
