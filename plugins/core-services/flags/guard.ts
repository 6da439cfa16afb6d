import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { type HostInfo, toolFailure } from 'ce-kit/plugin';
import { groupOptions } from 'ce-kit/toolchain';
import { isInside, realPathOf } from '../../../src/util/paths.ts';
import { isPerProcess } from './trust.ts';

const LOADS_CODE = 'can load or run other code in the compiler';
const WRITES = 'writes a file outside the scratch folder';
const HIDES = 'brings in options that cannot be checked';

type Rule = [pattern: RegExp, reason: string];

/** Matched against an option and its value, joined by a space. gcc also takes `--name` for `-fname`. */
const DRIVER_RULES: Rule[] = [
  [
    /^(-f|--)(plugin|pass-plugin|module-mapper|compare-debug|self-test|thinlto-distributor)|^-iplugindir|^--hipspv-pass-plugin/,
    LOADS_CODE,
  ],
  [
    /^(-wrapper|-B|--pref|-ccc-|--?gcc-(toolchain|install-dir)|-resource-dir|--ld-path|--?(cuda|rocm|hip|ptxas)[\w-]*-path|--[\w-]+-tool=)/,
    LOADS_CODE,
  ],
  [/^(-f|--)use-ld=(?!(bfd|gold|lld|mold)(-\d+)?$)/, LOADS_CODE],
  [
    /^(@|--config|--for-(linker|assembler)|-Xarch|-Xopenmp|-Xcuda|-Xoffload|-Xflang|-Xanalyzer|--driver-mode|-cc1|-ivfsoverlay|-vfsoverlay)/,
    HIDES,
  ],
  [
    /^(-o|--ou|-M[FJ]|--write-|-dump(dir|base)|--dump(dir|base)|-aux-info|--?save-(temps|stats)|--?serialize-diagnostics|-time=|-gen-cdb|-dependency-(file|dot)|-module-dependency-dir|-index-store-path|-working-directory|-dsym-dir)/,
    WRITES,
  ],
  [
    /^(-f|--)(dump-[\w-]+|opt-info[\w-]*|time-trace|optimization-record-file|proc-stat-report|crash-diagnostics-dir|modules-cache-path|module-output|deps-file|profile-note|thin-link-bitcode|diagnostics-(add|set)-output|lto-incremental)=(?!std(err|out)$)/,
    WRITES,
  ],
  [/^(-f|--)(modules-ts|dump-ada-spec)/, WRITES],
  [
    /^(-C|--codegen)[ =]?(linker|link[-_]args?|llvm[-_]args|dlltool|incremental|save[-_]temps|extra[-_]filename)\b|^(-Z|--extern|--emit|--print[= ].*=)/,
    'makes rustc load other code or write elsewhere',
  ],
];

/** What the driver hands on unread is allowed only where it is known to be harmless. */
const PASSED_ON: [prefix: RegExp, harmless: RegExp][] = [
  [
    /^-Xclang[ =]/,
    /^(-(disable-[\w-]+|no-[\w-]+|fno-[\w-]+|include|target-(feature|cpu)|ast-(dump|print)|fdump-(record|vtable)-layouts|fcolor-diagnostics|fopenmp|fms-volatile|fmodule-map-file-home-is-cwd|fmodules-(embed-all-files|local-submodule-visibility)|fdebug-compilation-dir|finclude-default-header|-dependent-lib=\w+|[DUWO].*)|[+-](sse|avx|bmi|fma|neon|sve)[\w.]*|[^-@].*)$/,
  ],
  [
    /^-mllvm[ =]/,
    /^(?!.*(load|plugin|file|output|director|-dir|path|dot-|view-|=(dot-cfg|c?diff)|exec-on|test-changed|interactive|-prefix))--?[\w-]+(=[\w,.+<>:-]*)?$|^\d+$/,
  ],
  [/^(-Wp,|-Xpreprocessor )/, /^(-[DU].*|-fopenmp)$/],
  [
    /^(-Wa,|-Xassembler )/,
    /^(-m[\w=.+-]+|--(noexecstack|(no-)?warn|fatal-warnings|32|64|(no)?compress-debug-sections.*|gdwarf.*|gsframe.*|defsym.*|trap|no-pad-sections|(no-)?relax|divide)|-I.*|-[WLg]|-E[BL]|-gdwarf-?\d|-[Aa](32|64|v\d\w*)|\w+=\w+)$/,
  ],
  [
    /^(-Wl,|-Xlinker )/,
    /^(-(l(?!oad|to)|[LzT]).*|-[eumnNxXq]|-m\w+|-E[BL]|-O\d|--?(rpath(-link)?|soname|version-script|dynamic-list|wrap|defsym|undefined|entry|script|build-id|hash-style|icf|sort-\w+|exclude-libs|unresolved-symbols|threads|compress-debug-sections|orphan-handling|section-start|pack-dyn-relocs|dynamic-linker|require-defined|export-dynamic-symbol|color-diagnostics|fix-[\w-]+|subsystem|stack)(=.*)?|--?(no-)?(as-needed|whole-archive|gc-sections|undefined|export-dynamic|allow-[\w-]+|warn-[\w-]+|fatal-warnings|relax|(enable|disable)-new-dtags|(start|end)-group|(push|pop)-state|strip-\w+|dead_strip|search_paths_first|headerpad\w+|B(static|dynamic|symbolic[\w-]*)|gdb-index|eh-frame-hdr|print-(memory-usage|gc-sections)|check-sections|[no]magic|emit-relocs|discard-\w+|pic-veneer|(enum|wchar)-size-warning|copy-dt-needed-entries|(start|end)-lib|rosegment|static|shared|pie|demangle|[sSE()])|[^-@].*)$/,
  ],
];

/** The system's own folders, where distributions keep spec files and where Bazel and Linux point -B and its like. */
const SYSTEM_TOOLS =
  /^(-B ?|--prefix=|--gcc-(toolchain|install-dir)=|--?specs[= ])\/usr(\/|\/(bin|lib\w*|share)(\/[\w+-][\w.+-]*)*\/?)?$/;

function objectionTo(option: string[], isLocalSpecs: (name: string) => boolean): string | undefined {
  const text = option.join(' ');
  if (SYSTEM_TOOLS.test(text)) return undefined;
  const specs = /^--?spe(?:c|cs)?[= ](.*)/s.exec(text)?.[1];
  // A bare name is one of the toolchain's own spec files, unless the project has a file of that name.
  if (specs !== undefined) return /^[\w.+-]+\.specs$/.test(specs) && !isLocalSpecs(specs) ? undefined : LOADS_CODE;
  const [prefix, harmless] = PASSED_ON.find(([start]) => start.test(text)) ?? [];
  if (!prefix || !harmless) return DRIVER_RULES.find(([pattern]) => pattern.test(text))?.[1];
  const rest = text.replace(prefix, '');
  const words = /^-W[pal],/.test(text) ? rest.split(',') : [rest];
  return words.every((word) => harmless.test(word)) ? undefined : HIDES;
}

/**
 * A compiler knows options that take a value which this guard does not. After one of those it pairs the words
 * otherwise, and reads as an option what looks like a value here. So a value must be harmless as an option too.
 */
function objectionToValue(option: string[], isLocalSpecs: (name: string) => boolean): string | undefined {
  const last = option.at(-1) ?? '';
  if (/^(-X\w+|-mllvm|--?spe(c|cs)?)$/.test(last)) return HIDES;
  // A stray -o loses to ours, which comes last.
  return option.length > 1 && /^-[^o]/.test(last) ? objectionTo([last], isLocalSpecs) : undefined;
}

/** Whether all that the guard has against an option is a file that it would write. */
export const onlyWrites = (option: string[]): boolean => objectionTo(option, () => true) === WRITES;

/** The options that must not reach a compiler, each with the reason. Expand response files first. */
export function unsafeOptions(flags: string[], directory: string): { option: string[]; reason: string }[] {
  // gcc looks for spec files under the sysroot as well.
  const options = groupOptions(flags);
  const isLocalSysroot = (option: string[]) => {
    const path = /^--sysroot[= ]?(.*)/s.exec(option.join(' '))?.[1];
    return path !== undefined && (!isAbsolute(path) || isPerProcess(path) || isInside(realPathOf(path), directory));
  };
  const isLocalSpecs = (name: string) => existsSync(join(directory, name)) || options.some(isLocalSysroot);
  return options.flatMap((option) => {
    const reason = objectionTo(option, isLocalSpecs) ?? objectionToValue(option, isLocalSpecs);
    return reason ? [{ option, reason }] : [];
  });
}

/** Throws UNSAFE_FLAG unless trusted config allows such flags. `origin` says where they came from. */
export function checkFlags(host: HostInfo, flags: string[], origin: string, directory: string = host.cwd): void {
  const [first] = host.allowUnsafeFlags ? [] : unsafeOptions(flags, directory);
  if (!first) return;
  const fix = 'Leave it out, or set "allowUnsafeFlags: true" in trusted config.';
  throw toolFailure('UNSAFE_FLAG', `${first.option.join(' ')} (from ${origin}) ${first.reason}.`, fix);
}
