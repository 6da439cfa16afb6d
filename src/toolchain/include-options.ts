import { groupOptions } from './flags.ts';

/** An option that names a folder to search for headers, or a header to read before the source. */
export interface IncludeOption {
  role: 'search' | 'forced';
  /** As it was spelled: `-I`, `--include-directory` and so on. */
  name: string;
  path: string;
}

/** Longer names come first, since any text may follow a short one. */
const SEARCH =
  /^(--include-directory(?:-after)?(?==|$)|-(?:cxx-isystem|isystem-after|isystem|iquote|idirafter|I))(.*)$/s;
const FORCED = /^(--(?:include|imacros)(?==|$)|-include(?!-pch)|-imacros)(.*)$/s;

/** An option and its value that the driver passes on as one word or two, as the preprocessor gets them. */
function passedOn(option: string[]): string[] {
  const [word = '', value = ''] = option;
  if (word === '-Xclang' || word === '-Xpreprocessor') return [value];
  const words = word.startsWith('-Wp,') ? word.split(',').slice(1) : option;
  return groupOptions(words).length === 1 ? words : [];
}

/** Reads one group of `groupOptions`, in any of its spellings. */
export function includeOf(option: string[]): IncludeOption | undefined {
  const [word = '', value] = passedOn(option);
  const search = SEARCH.exec(word);
  const [, name, attached = ''] = search ?? FORCED.exec(word) ?? [];
  const path = value ?? (name?.startsWith('--') ? attached.slice(1) : attached);
  return name && path && word !== '-I-' ? { role: search ? 'search' : 'forced', name, path } : undefined;
}

/** The flags with the path of each include option changed, and each spelled as before. */
export function mapIncludes(flags: string[], change: (include: IncludeOption) => string): string[] {
  return groupOptions(flags).flatMap((option) => {
    const include = includeOf(option);
    if (!include) return option;
    const last = option.at(-1) as string;
    return [...option.slice(0, -1), last.slice(0, -include.path.length) + change(include)];
  });
}
