import { lstatSync, readlinkSync } from 'node:fs';
import type { Check } from '../../plugin/manifest.ts';
import { realPathOf } from '../../util/paths.ts';
import { platform } from '../platform.ts';
import type { Command, Launch, Probe, Runner } from './runner.ts';

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/opt', '/nix/store'];
// Binding all of / would leave every secret readable and every Unix socket reachable.
const SYSTEM_FILES = ['ld.so.cache', 'alternatives', 'passwd', 'group', 'nsswitch.conf', 'hosts', 'localtime']
  .map((name) => `/etc/${name}`)
  .concat('/sys/devices/system/cpu', '/sys/kernel/mm');
const TMP_BYTES = String(1024 ** 3);

const bind = (flag: string, paths: string[]): string[] =>
  [...new Set(paths.flatMap((path) => [realPathOf(path), path]))].flatMap((path) => [flag, path, path]);

function systemMounts(): string[] {
  const folders = SYSTEM_FOLDERS.flatMap((path) => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    return stats.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path];
  });
  return [...folders, ...SYSTEM_FILES.flatMap((path) => ['--ro-bind-try', path, path])];
}

const isSystemPath = (path: string): boolean => SYSTEM_FOLDERS.some((folder) => `${path}/`.startsWith(`${folder}/`));

export class BubblewrapRunner implements Runner {
  readonly name = 'bubblewrap';
  readonly #find: () => string | undefined;
  readonly #run: Probe;
  #proof: { path: string; check: Promise<Check> } | undefined;

  constructor(find: () => string | undefined, run: Probe) {
    this.#find = find;
    this.#run = run;
  }

  async check(): Promise<Check> {
    const path = platform === 'linux' ? this.#find() : undefined;
    if (!path) {
      const fix = platform === 'linux' ? 'apt install bubblewrap' : 'The sandbox needs Linux.';
      return { name: this.name, ok: false, detail: 'bwrap was not found', fix };
    }
    if (this.#proof?.path !== path) this.#proof = { path, check: this.#prove(path) };
    return this.#proof.check;
  }

  async #prove(path: string): Promise<Check> {
    const command = { argv: ['/bin/sh', '-c', 'test ! -w /usr'], cwd: '/', env: {}, timeoutS: 30 };
    const { argv, env } = this.#launchWith(path, command);
    const { exitCode, stderr } = await this.#run(argv, env);
    if (exitCode === 0) return { name: this.name, ok: true, detail: 'a program inside could not write to /usr' };
    return {
      name: this.name,
      ok: false,
      detail: `bwrap does not work here: ${stderr.toString().trim()}`,
      fix: 'Allow unprivileged user namespaces (in a container, start it with --privileged).',
    };
  }

  launch(command: Command): Launch {
    return this.#launchWith(this.#proof?.path ?? 'bwrap', command);
  }

  #launchWith(bwrap: string, { argv, cwd, env, confine }: Command): Launch {
    const readable = [...(confine?.readable ?? []), cwd].filter(
      (path) => path !== '/' && !isSystemPath(realPathOf(path)),
    );
    const variables = Object.entries(env).flatMap(([name, value]) =>
      value === undefined ? [] : ['--setenv', name, value],
    );
    return {
      argv: [
        bwrap,
        ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
        ...systemMounts(),
        ...['--proc', '/proc', '--dev', '/dev', '--size', TMP_BYTES, '--tmpfs', '/tmp'],
        ...bind('--ro-bind-try', readable),
        ...bind('--bind', confine?.writable ?? []),
        ...['--remount-ro', '/', '--chdir', cwd],
        // Set inside only: LD_PRELOAD and its kind must not reach bwrap itself.
        ...variables,
        '--',
        ...argv,
      ],
      cwd: '/',
      env: {},
      confinement: ['no network', 'no writes outside its own folders'],
      hidesSignals: true,
      failedToStart: (_, stderr) => stderr.startsWith('bwrap: '),
    };
  }
}
