import type { Limits } from '../plugin/context.ts';
import { toolFailure } from '../plugin/failure.ts';
import type { ExecOptions, ExecResult } from '../plugin/process.ts';
import { englishLocale, platform } from './platform.ts';
import type { ProofCache } from './proof-cache.ts';
import { FairQueue } from './queue.ts';
import { fromGuest } from './runners/guest-paths.ts';
import { type Command, type Environment, type Launch, localRunner, type Runner } from './runners/runner.ts';
import { type RunnerSettings, Runners } from './runners/runners.ts';
import { isProgram } from './search.ts';
import { type Spawned, spawnProcess } from './spawn.ts';
import { canWatchTrees } from './tree.ts';
import { endingFromExitCode, endingFromWaitStatus, withWaiter } from './waiter.ts';
import { Workspace } from './workspace.ts';

const MB = 1024 ** 2;
const PROBE_S = 30;
const PERL = '/usr/bin/perl';
const PRLIMIT = '/usr/bin/prlimit';

export interface ProcessSettings extends RunnerSettings {
  limits: Limits;
}

export interface ExecRequest extends ExecOptions {
  argv: string[];
  cwd: string;
  /** Whose turn it takes in the queue. */
  owner: string;
  signal: AbortSignal;
}

interface Plan {
  launch: Launch;
  /** A waiter stands in front of the program and reports how it ended. */
  waits?: boolean;
  /** The limit that this machine enforces. */
  memoryMb?: number;
}

/** The one way a process starts: queued, limited, and confined when it is the user's code. */
export class Processes {
  readonly runners: Runners;
  readonly #settings: ProcessSettings;
  readonly #queue: FairQueue;
  #workspace: Workspace | undefined;

  constructor(settings: ProcessSettings, proofs: ProofCache) {
    this.#settings = settings;
    this.#queue = new FairQueue(settings.limits.jobs);
    this.runners = new Runners(
      settings,
      proofs,
      (argv, env) => this.probe(argv, env),
      () => this.workspace.root,
    );
  }

  get workspace(): Workspace {
    this.#workspace ??= new Workspace();
    return this.#workspace;
  }

  /** A quick question to a program, such as its version. It skips the queue, so a busy host can still look. */
  probe(argv: string[], env: Environment = { ...this.#settings.env, ...englishLocale }): Promise<Spawned> {
    const { root: cwd, reaper } = this.workspace;
    const guest = this.runners.guestFor(argv);
    const launch = guest?.launch(this.runners.asGuestSees({ argv, cwd, env: englishLocale, timeoutS: PROBE_S })) ?? {
      argv,
      cwd,
      env,
    };
    return spawnProcess(
      { ...launch, timeoutS: PROBE_S, maxOutputBytes: 4 * MB, signal: new AbortController().signal },
      reaper,
    );
  }

  async exec(request: ExecRequest): Promise<ExecResult> {
    const guest = this.runners.guestFor(request.argv, request.runner);
    const runner = guest ?? (request.confine ? await this.runners.confining() : localRunner);
    const leave = await this.#queue.enter(request.owner, request.weight ?? 1, request.signal);
    try {
      request.signal.throwIfAborted();
      const command = this.#commandOf(request, guest !== undefined);
      const plan = guest ? { launch: this.runners.launchInGuest(guest, command) } : planOnHost(runner, command);
      const result = resultOf(request, plan, await this.#spawn(request, command, plan), runner);
      return guest
        ? { ...result, stdout: fromGuest(result.stdout, platform), stderr: fromGuest(result.stderr, platform) }
        : result;
    } finally {
      leave();
    }
  }

  #commandOf({ argv, cwd, env, confine, timeoutS }: ExecRequest, inGuest: boolean): Command {
    const { limits } = this.#settings;
    const inherited = inGuest ? {} : this.#settings.env;
    const common = { argv, cwd, timeoutS: timeoutS ?? limits.processS };
    // A tool's temporary files go where they are removed even if it is killed.
    if (!confine) return { ...common, env: { ...inherited, ...englishLocale, TMPDIR: this.workspace.root, ...env } };
    const home = confine.writable[0] ?? cwd;
    const found = inGuest ? {} : { PATH: inherited.PATH, SystemRoot: inherited.SystemRoot };
    return {
      ...common,
      env: { ...found, HOME: home, TMPDIR: home, LANG: englishLocale.LC_ALL, ...env },
      confine: {
        ...confine,
        readable: [...(confine.readable ?? []), ...argv.slice(0, 1)],
        memoryMb: confine.memoryMb ?? limits.memoryMb,
      },
    };
  }

  async #spawn(
    request: ExecRequest,
    { timeoutS, confine }: Command,
    { launch, waits, memoryMb }: Plan,
  ): Promise<Spawned> {
    const { stdin, signal, onStdout, maxOutputBytes = this.#settings.limits.outputMb * MB } = request;
    const file = confine && stdin !== undefined ? this.workspace.openAsFile(stdin) : undefined;
    const limits = { timeoutS, maxOutputBytes, memoryMb };
    const spawning = spawnProcess(
      { ...launch, ...limits, stdin: file?.descriptor ?? stdin, statusPipe: waits, signal, onStdout },
      this.workspace.reaper,
    );
    const spawned = await spawning.finally(file?.close);
    if (spawned.stoppedBy || signal.aborted) await launch.abandon?.();
    return spawned;
  }
}

function planOnHost(runner: Runner, command: Command): Plan {
  const { argv, env, confine } = command;
  if (!confine) return { launch: runner.launch(command) };
  const waits = platform !== 'win32' && isProgram(PERL);
  const limited = isProgram(PRLIMIT) ? [PRLIMIT, '--core=0', `--fsize=${4096 * MB}`, '--'] : [];
  const launch = runner.launch({
    ...command,
    argv: [...limited, ...(waits ? withWaiter(PERL, argv, env) : argv)],
    env: waits ? {} : env,
  });
  return { launch, waits, memoryMb: canWatchTrees ? confine.memoryMb : undefined };
}

function resultOf(
  { argv, confine }: ExecRequest,
  { launch, waits, memoryMb }: Plan,
  spawned: Spawned,
  { name }: Runner,
): ExecResult {
  const { stoppedBy, status } = spawned;
  const stderr = spawned.stderr.toString();
  if (!stoppedBy && !status && launch.failedToStart?.(spawned, stderr)) {
    throw toolFailure(
      'TOOL_FAILED',
      `The ${name} runner could not start ${argv[0]}: ${stderr.trim()}`,
      'Run "ce-kit doctor", and check the paths that it names.',
    );
  }
  const infers = launch.hidesSignals && !waits;
  const ending = status ? endingFromWaitStatus(Number(status)) : infers ? endingFromExitCode(spawned) : spawned;
  const held = [
    confine && 'clean environment',
    ...launch.confinement,
    memoryMb && `memory limit ${memoryMb} MB`,
    infers && 'signals inferred from exit codes',
  ];
  return {
    argv,
    exitCode: stoppedBy ? null : ending.exitCode,
    signal: stoppedBy ? null : ending.signal,
    stoppedBy,
    stdout: spawned.stdout.toString(),
    stderr,
    stdoutBytes: spawned.stdout,
    durationMs: Math.round(spawned.durationMs * 100) / 100,
    runner: { name, confinement: held.filter((fact) => typeof fact === 'string') },
  };
}
