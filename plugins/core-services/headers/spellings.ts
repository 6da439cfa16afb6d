import { delimiter } from 'node:path';
import { groupOptions, type IncludeOption, includeOf } from 'ce-kit/toolchain';

const VARIABLES = ['CPATH', 'C_INCLUDE_PATH', 'CPLUS_INCLUDE_PATH'];
const PREFIX = /^(?:-iprefix|--include-prefix=?)(.*)$/s;
const WITH_PREFIX = /^(?:-iwithprefix(?:before)?|--include-with-prefix(?:-before|-after)?=?)(.*)$/s;

/** The words as the preprocessor gets them, however the driver was told to pass them on. */
export const unwrapped = (flags: string[]): string[] =>
  flags.flatMap((flag) => {
    if (flag === '-Xclang' || flag === '-Xpreprocessor') return [];
    return flag.startsWith('-Wp,') ? flag.split(',').slice(1) : flag.replace(/^-Xclang=/, '');
  });

/** The folders to search or the headers to force that flags and the environment name, as they are spelled. */
export function includePaths(flags: string[], role: IncludeOption['role']): string[] {
  let prefix = '';
  const named = groupOptions(unwrapped(flags)).flatMap((option) => {
    prefix = PREFIX.exec(option.join(''))?.[1] ?? prefix;
    const rest = WITH_PREFIX.exec(option.join(''))?.[1];
    const include = rest === undefined ? includeOf(option) : { role: 'search', path: prefix + rest };
    return include?.role === role ? [include.path] : [];
  });
  // An empty entry is the working folder.
  const inherited = VARIABLES.flatMap((name) => (process.env[name] ? process.env[name].split(delimiter) : []));
  return role === 'search' ? [...named, ...inherited.map((folder) => folder || '.')] : named;
}
