import type { ChildProcess } from 'node:child_process';
import type { Options } from 'execa';

export type StartOptions = Pick<Options, 'cwd' | 'env' | 'detached' | 'stdio'>;

/** Limits, output and the killing of groups are handled by the caller, so execa is asked only to start it. */
const LEAN = { extendEnv: false, buffer: false, reject: false, cleanup: false, windowsHide: true } as const;

/** `failure` settles once the process is gone, with the error if it never started. */
export type Start = (
  argv: string[],
  options: StartOptions,
) => { child: ChildProcess; failure: Promise<NodeJS.ErrnoException | undefined> };

let loaded: typeof import('execa') | undefined;

/** The one way to start a process. execa is loaded at first use, since many calls start none. */
export async function starter(): Promise<Start> {
  loaded ??= await import('execa');
  const { execa } = loaded;
  return ([program = '', ...args], options) => {
    const subprocess = execa(program, args, { ...LEAN, ...options });
    const failure = subprocess.then((result) =>
      subprocess.pid === undefined ? (result as unknown as Error) : undefined,
    );
    return { child: subprocess as unknown as ChildProcess, failure };
  };
}

/** For ending what `starter` started, which may have to be done while the host exits. */
export function runAtOnce([program = '', ...args]: string[]): void {
  loaded?.execaSync(program, args, { reject: false, stdio: 'ignore' });
}
