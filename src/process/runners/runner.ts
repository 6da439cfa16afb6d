import type { Check } from '../../plugin/manifest.ts';
import type { Confinement, ExecOptions } from '../../plugin/process.ts';
import type { View } from '../overlays.ts';
import type { Ending, Spawned } from '../spawn.ts';

export type Environment = Record<string, string | undefined>;

export interface Command {
  argv: string[];
  cwd: string;
  env: Environment;
  timeoutS: number;
  confine?: Confinement;
  /** How each of `confine.overlaid` is shown. */
  views?: View[];
  walled?: ExecOptions['walled'];
}

export interface Launch extends Pick<Command, 'argv' | 'cwd' | 'env'> {
  /** What holds for this launch, for the record. */
  confinement: string[];
  /** Folders in the sandbox whose files take memory. */
  inMemory?: string[];
  /** What the launcher reads from descriptor 3. */
  sideInput?: Uint8Array;
  /** The launcher turns a death by signal into exit code 128 + n. */
  hidesSignals?: boolean;
  /** Tells the launcher's own failure from the program's. */
  failedToStart?(ending: Ending, stderr: string): boolean;
  /** Ends what killing the launcher does not. */
  abandon?(): Promise<unknown>;
}

/** A place where commands run. */
export interface Runner {
  name: string;
  /** Whether it works on this machine, proved by running something. */
  check(): Promise<Check>;
  launch(command: Command): Launch;
  /** How it can throw away a program's writes. One that cannot has no such member. */
  discardsBy?(): 'overlay' | 'copy';
}

/** Runs a quick command on this machine. */
export type Probe = (argv: string[], env?: Environment) => Promise<Spawned>;

export const assignments = (env: Environment): string[] =>
  Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [`${name}=${value}`]));

/** A guest's process cannot be killed once the host has died, so it carries a deadline of its own. */
export const withDeadline = ({ argv, timeoutS }: Command): string[] => [
  'timeout',
  '--signal=KILL',
  String(Math.ceil(timeoutS) + 5),
  ...argv,
];

export const localRunner: Runner = {
  name: 'local',
  check: async () => ({ name: 'local', ok: true, detail: 'runs programs directly on this machine' }),
  launch: ({ argv, cwd, env }) => ({ argv, cwd, env, confinement: [] }),
};
