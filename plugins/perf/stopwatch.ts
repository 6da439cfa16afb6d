import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type Compiler, PROGRAMS, type Program, REGISTRY, type Run, type RunOptions } from 'ce-kit/toolchain';
import { isFile, keyOf } from '../../src/util/signature.ts';
import { removeQuietly, writeAtomically } from '../../src/util/store.ts';

// Runs inside the sandbox, whose start-up is long and noisy. A new sandbox would also give every run the same process
// id and so hide behaviour that depends on it, so a few ids are used up first.
const SOURCE = `
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long micros(struct timeval time) { return time.tv_sec * 1000000LL + time.tv_usec; }

/* stopwatch REPORT IDS_TO_SKIP ALARM_SECONDS PROGRAM [ARGUMENT]... */
int main(int argc, char **argv) {
  struct timespec start, end;
  struct rusage usage;
  int status, skip;
  pid_t child;
  FILE *report;
  if (argc < 5) return 126;
  for (skip = atoi(argv[2]); skip > 0; skip--) {
    if ((child = vfork()) == 0) _exit(0);
    waitpid(child, 0, 0);
  }
  clock_gettime(CLOCK_MONOTONIC, &start);
  if ((child = fork()) == 0) {
    alarm(atoi(argv[3]));
    execv(argv[4], argv + 4);
    perror(argv[4]);
    _exit(127);
  }
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) return 126;
  clock_gettime(CLOCK_MONOTONIC, &end);
#ifdef __APPLE__
  usage.ru_maxrss /= 1024;
#endif
  if (!(report = fopen(argv[1], "w"))) return 126;
  fprintf(report, "%lld %lld %lld %ld", (end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec,
          micros(usage.ru_utime), micros(usage.ru_stime), usage.ru_maxrss);
  fclose(report);
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  return 126;
}
`;
const PROCESS_IDS = 20;
const ATTEMPTS = 2;

export interface TimedRun {
  run: Run;
  wallMs: number;
  cpuMs?: number;
  /** The part of `cpuMs` that was spent in the kernel. */
  systemMs?: number;
  peakMemoryMb?: number;
}

export const runsElsewhere = ({ compiler, units: [main] }: Program): string | undefined =>
  compiler.drivers[main.language]?.binary.runner;

async function buildStopwatch(
  ctx: Context<unknown>,
  compiler: Compiler,
  linkFlags: string[],
): Promise<string | undefined> {
  const path = join(ctx.stateDir(), `stopwatch-${keyOf([SOURCE, compiler.drivers.c?.binary.identity, linkFlags])}`);
  const programs = await ctx.use(PROGRAMS);
  if (!isFile(path)) {
    const directory = ctx.scratch('stopwatch');
    const file = join(directory, 'stopwatch.c');
    writeFileSync(file, SOURCE);
    const program: Program = {
      compiler,
      units: [{ file, language: 'c', flags: [], directory }],
      linkFlags,
      run: { args: [], env: {}, timeoutS: ctx.host.limits.runS },
      inline: true,
      dependsOn: [],
    };
    const build = await programs.build(program, { quiet: true });
    if (!build.success) return undefined;
    writeAtomically(path, readFileSync(build.path));
  }
  chmodSync(path, 0o755);
  return path;
}

/** The stopwatch, built once and kept, or nothing where no C compiler can build it for this machine. */
export async function findStopwatch(ctx: Context<unknown>, linkFlags: string[] = []): Promise<string | undefined> {
  if (ctx.host.platform === 'win32') return undefined;
  const registry = await ctx.use(REGISTRY);
  const able = (await registry.installed()).filter(
    ({ native, drivers }) => native && drivers.c && !drivers.c.binary.runner,
  );
  const isUsual = ({ takesGnuFlags }: Compiler) => takesGnuFlags;
  for (const compiler of [...able.filter(isUsual), ...able.filter((other) => !isUsual(other))].slice(0, ATTEMPTS)) {
    const path = await buildStopwatch(ctx, compiler, linkFlags);
    if (path) return path;
  }
  return undefined;
}

export interface TimingOptions extends Omit<RunOptions, 'through'> {
  /** Commands that go around the stopwatch, and between it and the program. */
  outer?: string[];
  inner?: string[];
  /** Ends the program alone with SIGALRM, which lets a profiler save what it has. */
  alarmS?: number;
}

/** Without a stopwatch, or when a limit ended the run, the time is the one seen from outside the sandbox. */
export async function timeRun(
  ctx: Context<unknown>,
  program: Program,
  executable: string,
  stopwatch: string | undefined,
  { outer = [], inner = [], alarmS = 0, writable = [], ...options }: TimingOptions,
): Promise<TimedRun> {
  const folder = ctx.scratch('time');
  const report = join(folder, 'report');
  const timer = stopwatch ? [stopwatch, report, Math.floor(Math.random() * PROCESS_IDS), Math.ceil(alarmS)] : [];
  const through = [...outer, ...timer.map(String), ...inner];
  const programs = await ctx.use(PROGRAMS);
  try {
    const run = await programs.run(
      { program, path: executable },
      { ...options, through, unwatched: true, writable: [...writable, folder] },
    );
    const [nanos, user = 0, system = 0, kilobytes = 0] = isFile(report)
      ? readFileSync(report, 'utf8').split(' ').map(Number)
      : [];
    if (!nanos) return { run, wallMs: run.durationMs };
    return {
      run,
      wallMs: nanos / 1e6,
      cpuMs: (user + system) / 1e3,
      systemMs: system / 1e3,
      peakMemoryMb: kilobytes / 1024,
    };
  } finally {
    removeQuietly(folder);
  }
}
