import { accessSync, constants, readFileSync } from 'node:fs';
import { basename, delimiter, dirname, relative, resolve } from 'node:path';
import type { ExecResult } from '../plugin/process.ts';
import { readLeftBehind } from '../util/left-behind.ts';
import { isInside, realPathOf } from '../util/paths.ts';
import { statOf } from '../util/signature.ts';
import type { Attempt } from './call-watch.ts';
import { isSystemPath } from './runners/layout.ts';
import type { Command } from './runners/runner.ts';
import { MAX_FILE_GB } from './tree.ts';

export interface Refusal {
  lacks: string;
  fix: string;
}

interface Found extends Refusal {
  /** Programs often try such a thing and do as well without it, so it counts only against a run that failed. */
  minor?: boolean;
}

const NO_SANDBOX = 'set "sandbox: off" in trusted config';
const FIX = {
  write: `Name its folder in "writable", or ${NO_SANDBOX}.`,
  read: `Give "cwd", name the path in "args" or "writable", or ${NO_SANDBOX}.`,
  walled: 'Run "ce-kit trust" in the project if you trust it.',
  network: `To let it use the network, ${NO_SANDBOX}.`,
};
/** Libraries and interpreters look for settings and keep caches here, whatever the program is about. */
const BACKGROUND = /^\/(etc|sys|run|dev(?!\/shm\/)|var\/(run|lib|cache|db))\/|\/__pycache__(\/|$)|\/\.git(\/|$)/;
/** A sanitizer searches PATH for these after it has found a fault. */
const SYMBOLIZER = /\/(llvm-symbolizer[-\d]*|addr2line)$/;
const LOOPBACK = /^(127\.|0\.0\.0\.0:|\[0:0:0:0:0:(0:0:[01]\]|ffff:7f))/;
const MAX_PROGRAM_BYTES = 64 * 1024 ** 2;
const MAX_NAMED = 3;

/** Where nothing was watched, the C library's own words for a refusal are the only evidence. */
const SAID: [RegExp, string, string][] = [
  [/^.*Read-only file system.*$/m, 'the sandbox refused a write', FIX.write],
  [/^.*(Network is unreachable|Temporary failure in name resolution).*$/m, 'the sandbox has no network', FIX.network],
];

const hasFailed = ({ exitCode }: ExecResult): boolean => exitCode !== 0;
const lastWords = ({ stdout, stderr }: ExecResult): string => `${stdout.slice(-8000)}\n${stderr.slice(-8000)}`;
const nameOf = ({ program }: Attempt): string => basename(program).replace(/^(program)?$/, 'the program');
const pathOf = ({ base, subject }: Attempt): string => resolve('/', base, subject);

function isAllowed(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

function listensHere(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16).padStart(4, '0')} 0+:0000 0A `, 'i');
  return ['/proc/net/tcp', '/proc/net/tcp6'].some(
    (table) => statOf(table) && listening.test(readFileSync(table, 'latin1')),
  );
}

function refusedConnection(attempt: Attempt, attempts: Attempt[]): Found | undefined {
  const { subject } = attempt;
  const port = Number(subject.slice(subject.lastIndexOf(':') + 1));
  const refusal = (what: string, minor = false) => ({
    lacks: `the sandbox has no network, and ${nameOf(attempt)} tried to ${what}`,
    fix: FIX.network,
    minor,
  });
  // The resolver "connects" to port 0 only to sort addresses.
  if (!port || attempts.some(({ kind, subject }) => kind === 'bind' && Number(subject) === port)) return undefined;
  if (!LOOPBACK.test(subject)) return refusal(`reach ${subject}`);
  if (port === 53) return refusal('look up a name', true);
  return listensHere(port) ? refusal(`reach this machine's port ${port}`) : undefined;
}

/** A failed call is the sandbox's doing only if it would have worked outside. */
function refusedPath(
  attempt: Attempt,
  { cwd, env, confine, views = [] }: Command,
  result: ExecResult,
): Found | undefined {
  const { kind, base, program } = attempt;
  const tried = pathOf(attempt);
  const writes = kind === 'write';
  const own = [...(confine?.writable ?? []).map(realPathOf), ...views.map(({ path }) => path)];
  const readOnlyParts = views.flatMap((view) => ('leftOut' in view && writes ? view.leftOut : []));
  const isOwn = (path: string) => {
    const real = statOf(path) ? realPathOf(path) : realPathOf(dirname(path));
    const within = (folders: string[]) => folders.some((folder) => isInside(real, folder));
    return within(own) && (!within(readOnlyParts) || within(confine?.writable ?? []));
  };
  const worksOutside = (path: string) =>
    writes ? isAllowed(statOf(path) ? path : dirname(path), constants.W_OK) : isAllowed(path, constants.R_OK);
  const stoodFor = base && isInside(base, cwd) ? (confine?.standsFor ?? []) : [];
  const path = [
    ...stoodFor.map((folder) => resolve(folder, relative(cwd, tried))),
    ...(isOwn(tried) ? [] : [tried]),
  ].find(worksOutside);
  if (!path || SYMBOLIZER.test(path)) return undefined;

  const isBackground = BACKGROUND.test(path) || isSystemPath(path);
  const isItsOwnWish = () =>
    lastWords(result).includes(path) ||
    (!isSystemPath(program) && readLeftBehind(program, MAX_PROGRAM_BYTES)?.includes(`${path}\0`));
  if (isBackground && !(hasFailed(result) && isItsOwnWish())) return undefined;
  // Shells and the system's tools search for much that they can do without. The user's own program asks for a reason.
  const isSearch = isSystemPath(program) || (env.PATH ?? '').split(delimiter).includes(dirname(path));
  return writes
    ? { lacks: `the sandbox did not let ${nameOf(attempt)} write ${path}`, fix: FIX.write }
    : {
        lacks: `the sandbox hid ${path} from ${nameOf(attempt)}`,
        fix: FIX.read,
        minor: kind === 'look' && !base && isSearch,
      };
}

function refusedAttempts(command: Command, result: ExecResult, attempts: Attempt[]): Found[] {
  const made = new Set(attempts.filter(({ kind }) => kind === 'made').map(pathOf));
  return attempts.flatMap((attempt) => {
    const { kind, subject } = attempt;
    if (kind === 'connect') return refusedConnection(attempt, attempts) ?? [];
    if (kind === 'denied')
      return process.getuid?.() === 0 && !BACKGROUND.test(pathOf(attempt))
        ? {
            lacks: `root has no special rights in the sandbox, so ${nameOf(attempt)} could not use ${pathOf(attempt)}`,
            fix: 'Run ce-kit as the owner of that file.',
            minor: true,
          }
        : [];
    if (kind === 'full')
      return {
        lacks: `the sandbox's ${subject} filled up at the memory limit of ${command.confine?.memoryMb} MB`,
        fix: 'Raise limits.memoryMb in config.',
      };
    const isPath = kind === 'read' || kind === 'look' || kind === 'write';
    return (isPath && !made.has(pathOf(attempt)) && refusedPath(attempt, command, result)) || [];
  });
}

/** What the sandbox or its limits refused a program, where that may have changed its run. */
export function refusalOf(
  command: Command,
  result: ExecResult,
  attempts: Attempt[],
  isSandboxed: boolean,
): Refusal | undefined {
  if (result.signal === 'SIGXFSZ')
    return { lacks: `the sandbox limits a file to ${MAX_FILE_GB} GB`, fix: 'Give it a smaller job.' };
  const wasWatched = attempts.some(({ kind }) => kind === 'watching');
  const said = (): Found[] =>
    SAID.flatMap(([pattern, what, fix]) => {
      const line = pattern.exec(lastWords(result))?.[0];
      return line
        ? {
            lacks: `${what} (the program said "${line.trim().slice(-200)}")`,
            fix: command.walled ? FIX.walled : fix,
            minor: true,
          }
        : [];
    });
  const all = wasWatched ? refusedAttempts(command, result, attempts) : isSandboxed ? said() : [];
  const found = [...all.filter(({ minor }) => !minor), ...all.filter(({ minor }) => minor && hasFailed(result))];
  const clauses = [...new Set(found.map(({ lacks }) => lacks))];
  const more = clauses.length > MAX_NAMED ? `; and ${clauses.length - MAX_NAMED} more` : '';
  return found[0] && { lacks: clauses.slice(0, MAX_NAMED).join('; ') + more, fix: found[0].fix };
}

/** A watched call waits a moment, so a timer's signal can make it fail with EINTR, as it never would outside. */
export function wasDisturbed(result: ExecResult, attempts: Attempt[]): boolean {
  const saw = (wanted: Attempt['kind']) => attempts.some(({ kind }) => kind === wanted);
  return (
    hasFailed(result) &&
    !result.stoppedBy &&
    saw('interrupted') &&
    (saw('timer') || lastWords(result).includes('Interrupted system call'))
  );
}
