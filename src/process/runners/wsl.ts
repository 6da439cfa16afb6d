import type { Check } from '../../plugin/manifest.ts';
import { decodeText } from '../../util/text.ts';
import { platform } from '../platform.ts';
import type { Guest } from './guest.ts';
import { toGuest } from './guest-paths.ts';
import { assignments, type Command, type Launch, type Probe, withDeadline } from './runner.ts';

/** Linux tools for a Windows host. It lends them and confines nothing. */
export class WslRunner implements Guest {
  readonly name = 'wsl';
  readonly #start: string[] | undefined;
  readonly #env: NodeJS.ProcessEnv;
  readonly #probe: Probe;

  constructor(program: string | undefined, distribution: string | undefined, env: NodeJS.ProcessEnv, probe: Probe) {
    this.#start = program ? [program, ...(distribution ? ['--distribution', distribution] : [])] : undefined;
    this.#env = env;
    this.#probe = probe;
  }

  /** A distribution changes in place, so it is looked at on every start. */
  async edition(): Promise<undefined> {
    return undefined;
  }

  async check(): Promise<Check> {
    const fix = 'wsl --install --distribution Debian';
    if (!this.#start) return { name: this.name, ok: false, detail: 'wsl was not found', fix };
    const { exitCode, stdout, stderr } = await this.#probe([...this.#start, '--exec', 'uname', '-s']);
    // wsl.exe prints its own messages in UTF-16.
    const answer = (decodeText(stdout) + decodeText(stderr)).trim();
    if (exitCode === 0 && answer.startsWith('Linux'))
      return { name: this.name, ok: true, detail: 'ran a Linux program' };
    return { name: this.name, ok: false, detail: `WSL does not run programs: ${answer.split('\n')[0]}`, fix };
  }

  launch(command: Command): Launch {
    const variables = assignments({ PATH: '/usr/local/bin:/usr/bin:/bin', ...command.env });
    const inside = ['env', '-i', ...variables, ...withDeadline(command)].map((word) => toGuest(word, platform));
    // Without --exec, a shell inside would read the words again.
    const argv = [...(this.#start ?? ['wsl']), '--cd', toGuest(command.cwd, platform), '--exec', ...inside];
    return { argv, cwd: command.cwd, env: this.#env, confinement: [], hidesSignals: true };
  }
}
