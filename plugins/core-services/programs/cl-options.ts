import { arch } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { languageOfFile } from 'ce-kit/toolchain';

const CL_DRIVER = /^(clang-cl(-\d+)?|cl)(\.exe)?$/i;
const CL_MODE = '--driver-mode=cl';
const TAKES_VALUE = /^[/-](D|U|I|FI|imsvc|external:I|Tc|Tp|o|F[oedp]:|sourceDependencies|winsysroot|vctoolsdir)$/;

/** Each option, without its slash or dash, and what the usual driver calls it. */
const SPELLINGS: [RegExp, ...string[]][] = [
  [/^([DUI])(.+)/s, '-$1$2'],
  [/^FI(.+)/s, '-include', '$1'],
  [/^(?:imsvc|external:I)(.+)/s, '-isystem', '$1'],
  [/^clang:(.+)/s, '$1'],
  [/^TP$/, '-x', 'c++'],
  [/^TC$/, '-x', 'c'],
  [/^T[cp](.+)/s, '$1'],
  [/^std:c\+\+latest$/, '-std=c++2b'],
  [/^std:clatest$/, '-std=c2x'],
  [/^std:(c(?:\+\+)?\d\d)(?:preview)?$/, '-std=$1'],
  [/^Od$/, '-O0'],
  [/^O[1s]$/, '-Os'],
  [/^O[2xt]$/, '-O3'],
  [/^Ob0$/, '-fno-inline'],
  [/^Ob1$/, '-finline-hint-functions'],
  [/^Oi-$/, '-fno-builtin'],
  [/^EH(s|sc|cs)$/, '-fexceptions', '-fcxx-exceptions'],
  [/^GR-$/, '-fno-rtti-data'],
  [/^GS-$/, '-fno-stack-protector'],
  [/^Gy$/, '-ffunction-sections'],
  [/^Gw$/, '-fdata-sections'],
  [/^J$/, '-funsigned-char'],
  [/^Zp(\d+)$/, '-fpack-struct=$1'],
  [/^MD$/, '-D_DLL'],
  [/^MDd$/, '-D_DLL', '-D_DEBUG'],
  [/^MTd$/, '-D_DEBUG'],
  [/^fp:fast$/, '-ffast-math'],
  [/^arch:AVX$/, '-march=sandybridge'],
  [/^arch:AVX2$/, '-march=haswell'],
  [/^arch:AVX512$/, '-march=skylake-avx512'],
  [/^(permissive-|Zc:twoPhase)$/, '-fno-delayed-template-parsing'],
  [/^openmp(:.*)?$/, '-fopenmp'],
  [/^(w|W0)$/, '-w'],
  [/^W[123]$/, '-Wall'],
  [/^W(4|all)$/, '-Wall', '-Wextra'],
  [/^X$/, '-nostdlibinc'],
  // Defaults, outputs, debug information, warnings by number, and what clang-cl itself ignores.
  [
    /^(c|nologo|MT|MP\d*|GR|GS|Gd|GF|Gm-?|GL-?|Gy-|Gw-|Ob[23]|Oi|Oy-?|EH[sac]-.*|Z[7iIo]|Zc:(__cplusplus|inline|forScope|wchar_t|preprocessor|rvalueCast|strictStrings|throwingNew)|Zm\d+|ZH:.*|F[oedpaAR].*|F[SC]|o(?!penmp).+|Y[cu].*|RTC\w+|WX-?|w[de1-4]\d+|external:(W\d|anglebrackets)|showIncludes.*|sourceDependencies.*|utf-8|bigobj|Brepro|sdl-?|JMC-?|fp:precise|arch:SSE2|diagnostics:.*|errorReport:.*|analyze-)$/s,
  ],
];
/** clang-cl takes these as the usual driver does. */
const SHARED = /^-(W|f(?!p:)|m|g|-|Xclang$|Qunused-arguments$|no-canonical-prefixes$|resource-dir)/;

export const isClCommand = (driver: string, words: string[]): boolean =>
  CL_DRIVER.test(driver.split(/[\\/]/).at(-1) ?? '') || words.includes(CL_MODE);

/** clang-cl is clang under another name, and the two are installed side by side. */
export const usualDriverOf = (driver: string): string =>
  join(dirname(driver), basename(driver).replace(/(?<=^clang)-cl/i, ''));

/** A command in the style of Microsoft's cl, as clang's usual driver takes it. `unknown` options have no translation. */
export function translateCl(written: string[]): { words: string[]; unknown: string[] } {
  const machine = arch() === 'arm64' ? 'aarch64' : 'x86_64';
  const words = [`--target=${machine}-pc-windows-msvc`, '-D_MT', '-fno-exceptions', '-fstack-protector-strong'];
  const unknown: string[] = [];
  for (let index = 0; index < written.length; index++) {
    let word = written[index] as string;
    if (word === '--') return { words: [...words, ...written.slice(index + 1)], unknown };
    if (/^[/-]link$/.test(word)) break;
    if (word === CL_MODE) continue;
    if (/^-(Xclang|mllvm|target)$/.test(word)) {
      words.push(word, written[++index] ?? '');
      continue;
    }
    // A path such as /Users/me/a.c is no /U option.
    const isInput = !/^[/-]/.test(word) || (/^\/(?!T[cp]|FI|Y[cu]|[DI])\w+\//.test(word) && languageOfFile(word));
    if (TAKES_VALUE.test(word)) word += written[++index] ?? '';
    const name = word.slice(1);
    const [pattern, ...spelling] = (!isInput && SPELLINGS.find(([known]) => known.test(name))) || [];
    if (pattern) words.push(...spelling.map((piece) => name.replace(pattern, piece)));
    else (isInput || SHARED.test(word) ? words : unknown).push(word);
  }
  return { words, unknown };
}
