import { basename, join } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import type { VariantRecipe } from 'ce-kit/toolchain';
import { shellLine, shellWord } from '../../src/util/shell-words.ts';
import { isFile } from '../../src/util/signature.ts';
import { writeAtomically } from '../../src/util/store.ts';

const TRIPLE = String.raw`(?:\w[\w.]{0,30}-){2,4}`;
const NAME = String.raw`(?:${TRIPLE})?(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(?:-\d[\d.]{0,10})?`;
/** Wrappers such as mpicc are left alone. They call one of these. */
export const COMPILER_NAME = new RegExp(`^${NAME}$`);
const COMPILER_PATH = new RegExp(String.raw`(?<=^|[\s="'(,;@:]-?)(?:/[\w.+-]+){1,20}/${NAME}(?![\w./+-])`, 'g');
/** Such as `CC = $(TOOLS)/gcc`, which only make can work out. */
const COMPUTED_COMPILER = new RegExp(
  String.raw`^((?:override |export )*\w*(?:CC|CXX|LD)\w*[ \t]*[:?]*=[ \t]*)(\$[({]\w+[)}][\w./-]*?${NAME})(?=\s|$)`,
  'gm',
);

/** Set while a configure script runs. What it learns must be true of the compiler, not of a sanitizer. */
export const PROBING = 'CE_KIT_PROBING';
const PROBES =
  '-E|-M|-MM|-|/dev/null|-fsyntax-only|"-###"|--version|-print-*|--print-*|conftest|conftest.*|*/conftest.*|*CMakeTmp/*|*cmTC_*';
const CODE = '*.c|*.cc|*.cpp|*.cxx|*.c++|*.C|*.i|*.ii|*.h|*.hh|*.hpp|-x*|@*';
/** These would fail the link of a sanitizer's runtime, or take its reports or their lines away. */
const AGAINST_SANITIZERS =
  '-s|-Wl,-s|-Wl,--strip-*|-static|-Wl,--no-undefined|-Wl,-z,defs|-fsanitize=[!f]*|-fsanitize-trap*|-fsanitize-undefined-trap-on-error';

export const isSanitized = ({ flags = [] }: Pick<VariantRecipe, 'flags'>): boolean =>
  flags.some((flag) => flag.startsWith('-fsanitize='));

export interface Interception {
  /** Goes first on PATH. */
  bin: string;
  /** Each call adds a record here. */
  calls: string;
  recipe: Omit<VariantRecipe, 'label'>;
  /** The copy, and the sources that debug information names in its place. */
  tree: string;
  root: string;
  /** On every link of a program, and never recorded. */
  programFlags: string[];
}

/**
 * The body of every shim. It uses only the shell's built-in commands, since it runs for each file.
 * A record is fields that end in NUL: the number of words, the folder, the words, and at last the exit status.
 * The first two prefix maps make relative paths absolute, since gcc's sanitizers would report them as they are.
 */
function shimBody({ bin, calls, recipe, tree, root, programFlags }: Interception): string {
  const against = isSanitized(recipe) ? AGAINST_SANITIZERS : '--ce-kit-none';
  return `ck_bin=${shellWord(`${bin}:`)}
while case $PATH in *"$ck_bin"*) true ;; *) false ;; esac; do PATH=\${PATH%%"$ck_bin"*}\${PATH#*"$ck_bin"}; done
ck_probe=$${PROBING} ck_input= ck_code= ck_links=1 ck_program=1 ck_drops=
for ck_word; do
  case $ck_word in
    ${PROBES}) ck_probe=1 ;;
    -c|-S|-r) ck_links= ;;
    -shared|-dynamiclib|-bundle|-nostdlib|-m32|-mx32) ck_program= ;;
    ${against}) ck_drops=1 ;;
    -[!x]*) ;;
    ${CODE}) ck_input=1 ck_code=1 ;;
    *) ck_input=1 ;;
  esac
done
if [ -n "$ck_probe" ] || [ -z "$ck_input" ]; then ck_run "$@"; exit; fi
if [ -n "$ck_drops" ]; then
  for ck_word; do
    shift
    case $ck_word in ${against}) ;; *) set -- "$@" "$ck_word" ;; esac
  done
fi
[ -z "$ck_code" ] || set -- "$@" ${shellLine(recipe.flags ?? [])}
[ -z "$ck_links" ] || set -- "$@" ${shellLine(recipe.linkFlags ?? [])}
ck_record=${shellWord(calls)}/$$
printf '%s\\0' "$(($# + 1))" "$PWD" "$ck_name" "$@" >>"$ck_record"
case $PWD in ${shellWord(tree)}*) ck_here=${shellWord(root)}\${PWD#${shellWord(tree)}} ;; *) ck_here=$PWD ;; esac
[ -z "$ck_code" ] || set -- "$@" "-fdebug-prefix-map==$ck_here/" -fdebug-prefix-map=/=/ ${shellWord(`-fdebug-prefix-map=${tree}=${root}`)}
[ -z "$ck_links" ] || [ -z "$ck_program" ] || set -- "$@" ${shellLine(programFlags)}
ck_run "$@"
ck_status=$?
printf '=%s\\0' "$ck_status" >>"$ck_record"
exit "$ck_status"
`;
}

const STRIP = `#!/bin/sh
# A sanitizer's report needs the symbols, so this only makes the copy that -o asks for.
while [ $# -gt 0 ]; do
  case $1 in -o) to=$2; shift ;; -*) ;; *) from=$1 ;; esac
  shift
done
[ -z "$to" ] || cp "$from" "$to"
`;

/** Scripts that stand in for the compilers, add a variant's flags, and record each call. */
export class Shims {
  readonly #setup: Interception;
  /** Every compiler on the search path. */
  readonly installed: string[];
  readonly #written = new Set<string>();

  constructor(ctx: Context<unknown>, setup: Interception) {
    this.#setup = setup;
    this.installed = ctx.scanPrograms(COMPILER_NAME);
  }

  #write(shim: string, path: string, typed: string): void {
    if (this.#written.has(shim)) return;
    this.#written.add(shim);
    const { bin, recipe } = this.#setup;
    const { compiler } = recipe;
    const [triple] = new RegExp(`^${TRIPLE}`).exec(basename(path)) ?? [];
    const isCross = triple !== undefined && triple.split('-')[0] !== compiler?.target.split('-')[0];
    const driver = isCross ? undefined : compiler?.drivers[basename(path).includes('++') ? 'c++' : 'c'];
    const real = driver ? [driver.binary.path, ...driver.args] : [path];
    const lines = [
      '#!/bin/sh',
      `ck_name=${shellWord(driver?.binary.path ?? typed)}`,
      `ck_run() { ${shellLine(real)} "$@"; }`,
      `. ${shellWord(join(bin, '.shim'))}\n`,
    ];
    writeAtomically(join(bin, shim), lines.join('\n'), 0o755);
  }

  install(): void {
    const { bin, recipe } = this.#setup;
    writeAtomically(join(bin, '.shim'), shimBody(this.#setup));
    for (const path of this.installed) this.#write(basename(path), path, basename(path));
    if (isSanitized(recipe)) writeAtomically(join(bin, 'strip'), STRIP, 0o755);
  }

  /** By its bare name where its path would need quoting, since the text around it is not ours. */
  #standIn(path: string): string {
    const name = path.replaceAll('/', '_');
    this.#write(name, path, path);
    const whole = join(this.#setup.bin, name);
    return shellWord(whole) === whole ? whole : name;
  }

  /** A compiler that is named by its path never comes by PATH, so the copy of the text names a shim. */
  redirect = (text: string): string =>
    text.replace(COMPILER_PATH, (path) => (isFile(path) ? this.#standIn(path) : path));

  redirectInMakefile(text: string): string {
    return this.redirect(text).replace(COMPUTED_COMPILER, (_, start: string, word: string) => {
      for (const path of this.installed) this.#standIn(path);
      return `${start}$(if $(filter ${this.installed.join(' ')},${word}),$(subst /,_,${word}),${word})`;
    });
  }
}
