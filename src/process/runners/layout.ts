import { lstatSync, readlinkSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isInside, realPathOf, upwardFrom } from '../../util/paths.ts';
import { isSharedFolder } from '../../util/shared-folders.ts';
import { isFile } from '../../util/signature.ts';
import type { View } from '../overlays.ts';
import type { Command } from './runner.ts';

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/opt', '/nix/store'];
// Binding all of / would leave every secret readable and every Unix socket reachable.
const SYSTEM_FILES = [
  'ld.so.cache',
  'alternatives',
  'passwd',
  'group',
  'nsswitch.conf',
  'hosts',
  'localtime',
  'os-release',
  'services',
  'protocols',
]
  .map((name) => `/etc/${name}`)
  .concat('/sys/devices/system/cpu', '/sys/kernel/mm');
/** Empty, and in memory. Their size is a little over the memory limit, which normally stops a program first. */
export const SIZED_FOLDERS = ['/tmp', '/var/tmp', '/dev/shm'];
const HAS_ITS_OWN = /^\/($|proc(\/|$)|dev($|\/(fd\/|std|null$|zero$|u?random$|tty$)))/;
/** Each mount takes longer than the last, so past this many, files are shown by their folders. */
const MAX_SINGLE_PATHS = 500;
const SPARE_MB = 16;
const TOOL_MEMORY_MB = 64;

/** bubblewrap's options for what a process sees. */
interface Layout {
  options: string[];
  inMemory: string[];
}

interface Mounting {
  path: string;
  options: string[];
}

export const isSystemPath = (path: string): boolean => SYSTEM_FOLDERS.some((folder) => isInside(path, folder));

const spellingsOf = (paths: string[]): string[] => [
  ...new Set(paths.flatMap((path) => [resolve(realPathOf(path)), resolve(path)])),
];
const binding = (flag: string, path: string, source = path): Mounting => ({ path, options: [flag, source, path] });
const sized = (path: string, memoryMb: number): string[] => [
  '--size',
  String(Math.ceil(memoryMb + SPARE_MB) * 1024 ** 2),
  '--tmpfs',
  path,
];

const folderIfFile = (path: string): string => (isFile(path) && !isSharedFolder(dirname(path)) ? dirname(path) : path);

function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => ![...upwardFrom(dirname(path))].some((above) => all.has(above)));
}

function systemMounts(): string[] {
  const folders = SYSTEM_FOLDERS.flatMap((path) => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    return stats.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path];
  });
  return [...folders, ...SYSTEM_FILES.flatMap((path) => ['--ro-bind-try', path, path])];
}

function mountingsOf(view: View): Mounting[] {
  const { path } = view;
  if ('copy' in view)
    return [binding('--bind', path, view.copy), ...view.leftOut.map((part) => binding('--ro-bind-try', part))];
  const layers = [path, ...view.layers].flatMap((layer) => ['--overlay-src', layer]);
  const top = view.kept ? ['--overlay', view.kept.upper, view.kept.work] : ['--tmp-overlay'];
  return [{ path, options: [...layers, ...top, path] }];
}

/** A program under test sees the system's folders and what it is given. */
export function programLayout({ cwd, confine, views = [] }: Command): Layout {
  const { readable = [], writable = [], memoryMb = TOOL_MEMORY_MB } = confine ?? {};
  const viewed = views.map(({ path }) => path);
  const own = [...viewed, ...writable.map(realPathOf)];
  const isOwn = (path: string) => own.some((folder) => isInside(path, folder));
  const given = spellingsOf([...readable, cwd, ...writable]).filter(
    (path) => !HAS_ITS_OWN.test(path) && !isSystemPath(path) && !isOwn(path),
  );
  const needed = outermost(given.length > MAX_SINGLE_PATHS ? given.map(folderIfFile) : given);
  const mountings = [
    ...needed.map((path): Mounting => {
      const real = realPathOf(path);
      // Mounted under a link's name, what it may write would be read-only.
      const isPlain = path === real || !own.some((folder) => isInside(real, folder) || isInside(folder, real));
      return isPlain ? binding('--ro-bind-try', path) : { path, options: ['--symlink', real, path] };
    }),
    ...views.flatMap(mountingsOf),
    ...[...new Set(writable.map(realPathOf))].map((path) => binding('--bind', path)),
  ];
  const temporary = views.filter((view) => 'layers' in view && !view.kept).map(({ path }) => path);
  return {
    options: [
      ...systemMounts(),
      ...['--proc', '/proc', '--dev', '/dev'],
      ...SIZED_FOLDERS.flatMap((path) => sized(path, memoryMb)),
      // A folder goes before what is inside it.
      ...mountings.sort((a, b) => a.path.length - b.path.length).flatMap(({ options }) => options),
      ...['--remount-ro', '/dev', '--remount-ro', '/'],
    ],
    inMemory: [...SIZED_FOLDERS.filter((path) => !mountings.some((other) => other.path === path)), ...temporary],
  };
}

/** A tool sees everything, since toolchains and packages live anywhere, the home folder included. */
export function toolLayout(writable: string[]): Layout {
  const folders = [...new Set(writable.map(realPathOf))];
  return {
    options: [
      ...['--ro-bind', '/', '/', '--proc', '/proc', '--dev', '/dev', '--ro-bind-try', '/dev/shm', '/dev/shm'],
      ...folders.flatMap((path) => ['--bind', path, path]),
      ...['--remount-ro', '/dev'],
    ],
    inMemory: [],
  };
}
