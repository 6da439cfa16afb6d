import { join, resolve } from 'node:path';
import { type Binary, type Context, type ExecOptions, type ExecResult, secondsLeft, toolFailure } from 'ce-kit/plugin';
import {
  type BuildRequest,
  DATABASE_NAME,
  type ProjectBuild,
  type ProjectPlace,
  parseDiagnostics,
} from 'ce-kit/toolchain';
import { isSamePath } from '../../src/util/same-path.ts';
import { isFile } from '../../src/util/signature.ts';
import { inTurn } from '../../src/util/turns.ts';
import { isSameName } from '../../src/util/wording.ts';
import { parseCMakeMessages } from './cmake-messages.ts';
import { type Configuring, configure } from './configure.ts';
import { programOfBuild } from './model/binaries.ts';
import { buildFactsOf } from './model/cache.ts';
import { testConfiguration } from './model/model.ts';
import { isUpToDate } from './model/reply.ts';
import { impliedEnvironment } from './presets/apply.ts';
import { stringsOf } from './presets/files.ts';
import { presetNamed, presetsIfAny, presetsOf } from './presets/presets.ts';

function plan(ctx: Context<unknown>, place: ProjectPlace, request: BuildRequest): Configuring {
  const { sourceDir, buildDir = join(sourceDir, 'build'), configuration, preset } = place;
  const isChosen = !preset || Boolean(place.buildDir);
  const {
    recordedDir = buildDir,
    generator,
    buildType,
    configurations,
    ...facts
  } = buildFactsOf(isChosen ? buildDir : ctx.scratch());
  if (!isSamePath(recordedDir, buildDir) || !isSamePath(facts.sourceDir ?? sourceDir, sourceDir))
    throw toolFailure(
      'INVALID_INPUT',
      `${buildDir} was configured as ${recordedDir}, from ${facts.sourceDir}.`,
      'Delete it, or give another buildDir.',
    );
  if (!generator && isChosen && isFile(join(buildDir, DATABASE_NAME)))
    throw toolFailure(
      'INVALID_INPUT',
      `${buildDir} belongs to another build system than CMake.`,
      'Build it with that, or give another buildDir.',
    );
  const type = request.variables?.CMAKE_BUILD_TYPE ?? buildType;
  if (generator && configurations.length === 0 && configuration && !isSameName(type, configuration))
    throw toolFailure(
      'INVALID_INPUT',
      `${buildDir} is configured for ${type ?? 'no build type'}, not ${configuration}.`,
      'Give another buildDir, or change it with variables: { CMAKE_BUILD_TYPE }.',
    );
  return { ...request, sourceDir, buildDir: recordedDir, isChosen, configuration, configurePreset: preset };
}

interface Building extends Pick<ExecOptions, 'env'> {
  targets?: string[];
  configuration?: string;
  /** The last words of the command. */
  more?: string[];
}

/** What the call's presets say of the place and of the build, under the call's own arguments. */
function applyPresets(ctx: Context<unknown>, given: ProjectPlace, request: BuildRequest): [ProjectPlace, Building] {
  const { buildPreset, targets } = request;
  if (!buildPreset) {
    // CMake itself tells best what is wrong with a configure preset.
    const known = presetsIfAny(ctx, given.sourceDir).configure.find(({ name }) => name === given.preset);
    return [
      { ...given, buildDir: given.buildDir ?? known?.buildDir },
      { targets, env: known?.environment },
    ];
  }
  const preset = presetNamed(presetsOf(ctx, given.sourceDir), 'build', buildPreset);
  const { configurePreset, fields, text } = preset;
  if (given.preset && given.preset !== buildPreset && given.preset !== configurePreset)
    throw toolFailure(
      'INVALID_INPUT',
      `The build preset ${buildPreset} belongs to ${configurePreset}.`,
      'Leave configurePreset out.',
    );
  const words = (value: unknown) => stringsOf(value).map((word) => text(word) ?? word);
  const native = words(fields.nativeToolOptions);
  return [
    { ...given, preset: configurePreset, buildDir: given.buildDir ?? preset.buildDir },
    {
      targets: targets ?? words(fields.targets),
      configuration: text(fields.configuration),
      env: preset.environment,
      more: [...(fields.cleanFirst ? ['--clean-first'] : []), ...(native.length > 0 ? ['--', ...native] : [])],
    },
  ];
}

/** `cmake --build`, with progress. */
export async function runBuild(
  ctx: Context<unknown>,
  cmake: Binary,
  buildDir: string,
  { targets = [], configuration, env, more = [] }: Building,
): Promise<ExecResult> {
  const odd = targets.find((name) => name.startsWith('-'));
  if (odd) throw toolFailure('INVALID_INPUT', `"${odd}" is not a target.`, 'Give names of targets only.');
  const { jobs } = ctx.host.limits;
  const isMulti = buildFactsOf(buildDir).configurations.length > 0;
  const args = [
    ...['--build', buildDir, '--parallel', String(jobs)],
    ...(isMulti ? ['--config', testConfiguration(buildDir, configuration) ?? ''] : []),
    ...(targets.length > 0 ? ['--target', ...targets] : []),
    ...more,
  ];
  const pieces: Uint8Array[] = [];
  const onStdout = (piece: Uint8Array) => {
    pieces.push(piece);
    const [, done, total = '100'] = /\[ *(\d+)(?:%|\/(\d+))\]/.exec(Buffer.from(piece).toString()) ?? [];
    if (done) ctx.progress('building', { done: Number(done), total: Number(total) });
  };
  const process = await ctx.exec(cmake, args, {
    cwd: buildDir,
    env,
    weight: jobs,
    timeoutS: secondsLeft(ctx),
    onStdout,
  });
  return { ...process, stdout: Buffer.concat(pieces).toString() };
}

/** What a configure and a build, either of which may not have run, come to. */
export function outcomeOfSteps(
  sourceDir: string,
  buildDir: string,
  configured?: ExecResult,
  built?: ExecResult,
): ProjectBuild {
  const [configure, build] = [configured, built].map((step) => step && step.stdout + step.stderr);
  const hasFailed = (step?: ExecResult) => step !== undefined && step.exitCode !== 0;
  return {
    buildDir,
    configured: configured !== undefined,
    failedStep: hasFailed(configured) ? 'configure' : hasFailed(built) ? 'build' : undefined,
    diagnostics: [
      ...parseCMakeMessages(`${configure ?? ''}${build ?? ''}`).map((found) => ({
        ...found,
        file: found.file && resolve(sourceDir, found.file),
      })),
      ...parseDiagnostics(build ?? '', buildDir),
    ],
    logs: { configure, build },
  };
}

/** Configures and builds the owner's own build folder. */
export async function buildInPlace(
  ctx: Context<unknown>,
  given: ProjectPlace,
  request: BuildRequest,
): Promise<ProjectBuild> {
  const [place, building] = applyPresets(ctx, given, request);
  const wanted = plan(ctx, place, request);
  return inTurn(
    wanted.buildDir,
    async () => {
      const asksForChange = request.configureOnly || place.preset || request.variables || request.generator;
      ctx.progress('configuring');
      const configured = asksForChange || !isUpToDate(wanted.buildDir) ? await configure(ctx, wanted) : undefined;
      const buildDir = configured?.buildDir ?? wanted.buildDir;
      const goesOn = !request.configureOnly && (!configured || configured.process.exitCode === 0);
      const build = async () =>
        runBuild(ctx, await programOfBuild(ctx, buildDir, 'cmake'), buildDir, {
          ...building,
          configuration: place.configuration ?? building.configuration,
          env: building.env ?? impliedEnvironment(ctx, buildDir, 'build'),
        });
      const built = goesOn ? await build() : undefined;
      return {
        ...outcomeOfSteps(wanted.sourceDir, buildDir, configured?.process, built),
        sourceChanges: configured?.sourceChanges,
      };
    },
    ctx.signal,
  );
}
