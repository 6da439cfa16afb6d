import { basename } from 'node:path';
import { COMPILER_NAME } from './shims.ts';

const CHATTER = /^g?make(\[\d+\])?: /;
/** None of these tests anything. */
const PREPARES =
  /^(g?make|ar|as|ld|ranlib|strip|ccache|mkdir|rm|cp|mv|ln|cd|touch|chmod|install|echo|printf|true|:|for|done|exit)$/;
const FAILED_RECIPE = /^g?make(\[\d+\])?: (\*\*\* \[.*\]|\[.*\] .*\(ignored\)$)/;
/** Makefiles let these fail, as on a file that is not there. */
const TIDYING = /^(\S*\/)?(rm|rmdir|mkdir|mv|ln|kill): /;

/** A program given by its path or by a variable, after any settings, with its arguments. */
const START = String.raw`(?:^|[;&(]|\bdo )\s*(?:\w+=\S* +){0,8}(?:valgrind +(?:-\S+ +){0,8})?"?(?:[\w.-]+/|\$\{?\w)(?:[^;|&]|>&){0,400}`;
const PIPED = new RegExp(String.raw`${START}\| *(?:tee|cat|tail)\b[^;|&]*$`);
const EXCUSED = new RegExp(String.raw`${START}\|\| *(?:true|:|echo\b[^;|&]*)\s*(?:;\s*done)?$`);
const LOOPED = new RegExp(String.raw`${START}(?:;\s*(?:echo|printf)\b[^;]*){0,4};\s*done\b`);
const KEEPS_STATUS = /\b(exit|if|set -\w*e\w*)\b|\$\?|\|\|/;

const linesOf = (script: string): string[] =>
  script
    .replace(/\\\n/g, ' ')
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line && !CHATTER.test(line) && !line.startsWith('#'));

/** Whether what `make -n` printed would at most build, as does a rule `test: test.c`. */
export function onlyBuilds(script: string): boolean {
  return linesOf(script)
    .flatMap((line) => line.split(/[;&|]+|\$\(|`/))
    .map((command) => basename(/^[\s(]*(?:do\s+)?(?:\w+=\S*\s+)*(\S*)/.exec(command)?.[1] ?? ''))
    .every((name) => name === '' || PREPARES.test(name) || COMPILER_NAME.test(name));
}

/** The first line of `make -n` that throws a program's exit code away, and keeps no output for a later line to judge. */
export function maskingLine(script: string, makefiles: string): string | undefined {
  const lines = linesOf(script);
  const stopsAtFailure = /^\.POSIX:|^\W*(SHELL|SHELLFLAGS)\b.*\s-\w*e/m.test(makefiles);
  return lines.find((line, at) => {
    const kept = [...line.matchAll(/(?:>|\btee(?: -a)? ) *([\w./-]+)/g)].map(([, file = '']) => file);
    const judges = lines.slice(at).filter((later) => /\b(diff|cmp|grep|awk|test)\s/.test(later) || later !== line);
    const isJudged = (file: string) =>
      file !== '/dev/null' && judges.some((later) => later.includes(file) && !/^(rm|cat|echo) /.test(later));
    if (kept.some(isJudged)) return false;
    return (
      EXCUSED.test(line) ||
      (PIPED.test(line) && !`${line}${makefiles}`.includes('pipefail')) ||
      (LOOPED.test(line) && !stopsAtFailure && !KEEPS_STATUS.test(line) && !/\b(diff|cmp)\b/.test(line))
    );
  });
}

/** Make's own word that a recipe failed, in the output of a command that ended well. */
export function hiddenFailure(output: string): string | undefined {
  return output.split('\n').find((line, at, all) => FAILED_RECIPE.test(line) && !TIDYING.test(all[at - 1] ?? ''));
}

/** Whether some rule starts the program that it makes, so that make skips that test for as long as the program is there. */
export function runsWhatItMakes(makefiles: string): boolean {
  let targets: string[] = [];
  return makefiles.split('\n').some((line) => {
    if (/^[^\t#][^=]*:/.test(line)) targets = line.slice(0, line.indexOf(':')).trim().split(/\s+/);
    if (!line.startsWith('\t')) return false;
    const started = [...line.matchAll(/(?:^\t[-@\s]*|[;&]\s*|(?<!-o\s*)(?<=\s)(?=\.\/))(?:\.\/)?([^\s;&|]+)/g)];
    return started.some(([, name = '']) => name === '$@' || targets.includes(name));
  });
}
