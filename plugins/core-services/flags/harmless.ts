import type { Language } from 'ce-kit/toolchain';
import { anyOf } from '../../../src/util/patterns.ts';

/**
 * The first words of the -f options of gcc and clang that choose a dialect, steer the optimiser or instrument the code.
 * Those of dumps, reports, offloading and link-time partitions are missing on purpose.
 */
const FEATURES = new Set(
  `PIC PIE aapcs aarch64 abi access addrsig aggressive align aligned allocation allow altivec analyzer ansi apple
  application approx argument asan asm associative assume assumptions async asynchronous atomic auto autolink basic
  binutils bit blocks borland bounds bracket branch btr builtin c c++ call caller canonical caret cf char8_t check
  checking code color combine comment common complete complex concepts cond conserve constant constexpr contract
  contracts convergent coro coroutines coverage cprop crossjumping cse cx cxx data dce debug declone declspec deduce
  default defer define delayed delete denormal devirtualize diagnostics digraphs direct directives discard dollars
  double dse dwarf dwarf2 early elide eliminate emit emulated enable enforce escaping exceptions excess exec
  expensive experimental ext extend extended extern fast file fine finite fixed float fold for force forward fp
  freestanding friend function gcse global gnu gnu89 gnuc graphite guess hardcfr harden hardened heinous hoist honor
  hosted ident if ignore immediate implement implicit indirect inhibit init inline input instrument integrated ipa
  ira isolate ivopts jmc jump keep knr large late lax leading lifetime limit live local loop lra macro malloc math
  max merge message min modulo move ms msc new non nonansi nonnull nothrow objc omit openacc openmp operator
  optimize optional pack parse partial partition pascal patchable pcc peel peephole peephole2 permissive permitted
  pic pie plan9 plt pointer predictive prefetch preprocessed preserve pretty printf profile protect pseudo ptrauth
  random randomize range raw reciprocal record ree reg register regmove relaxed rename reorder reroll rerun
  reschedule retain ropi rounding rtlib rtti rwpi safe sanitize sched sched2 schedule section seh sel selective
  semantic separate short show shrink signaling signed simd single sized sjlj skip slp speculatively spell split ssa
  sso stack standalone stdarg store strength strict strong strub struct sync tabstop template thread threadsafe tls
  toplevel tracer track trampoline trampolines trap trapping trapv tree trigraphs trivial unconstrained unique unit
  unreachable unroll unsafe unsigned unswitch unwind use var variable vec veclib vect vectorize verbose verify
  version visibility vpt wasm wchar weak web whole wide working wrapv writable xl xray zero zvector`.split(/\s+/),
);
const FEATURE = /^-f(?:no-)?([^-=]+)[\w+.-]*(?:=[\w,+:.=*-]*)?$/;

const OTHERS = anyOf(
  // Macros, and where headers and libraries are.
  /^-[DUILlFT] ?\S/,
  /^-(include|imacros|isystem|iquote|idirafter|iprefix|iwithprefix|iwithsysroot|isysroot|iframework|cxx-isystem|stdlib\+\+-isystem) ?\S/,
  /^--(include[\w-]*|imacros|(un)?define-macro|library-directory|embed-dir|sysroot)[= ]/,
  /^-(nostdinc(\+\+)?|nostdlibinc|(no|i)builtininc|undef|imulti(lib|arch) [\w.+-]+|--?(no-)?system-header-prefix=.*)$/,
  // The language and the machine.
  /^(--?(std|stdlib|rtlib|unwindlib|target)[= ]|-(arch|meabi|mthread-model|(darwin-)?target-variant) )[\w.+:-]+$/,
  /^-x ?(c|c\+\+|objective-c(\+\+)?|assembler(-with-cpp)?)(-header|-module|-cpp-output)?$/,
  /^-(ansi|trigraphs|traditional-cpp|pthreads?|no-pthread|posix|pipe|ObjC(\+\+)?|E[BL]|G ?\d+|(no-)?integrated-as|pg?|C|CC|P)$/,
  /^-m(?!llvm|mlir|odule-|ulti-lib|dump)[\w+.-]+(=[\w,+:.=!-]*)?$/,
  // Levels, warnings and debug information.
  /^-O(\d*|[szg]|fast)$/,
  /^--param[= ][\w-]+=[\w-]+$/,
  /^(-W(?![alp],)[\w#+=,.:-]*( -[\w-]+)?|-w|--?(no-)?pedantic(-errors)?|--(all|extra|no)-warnings|-Qunused-arguments|-Q[ny]|-R(no-)?pass.*)$/,
  /^-g(?!en-|cc-|split-dwarf)[\w+-]*(=[\w-]+)?$/,
  // These only read the path that they are given, or put it in the output.
  /^-f((debug|file|macro|profile|coverage)-(prefix-map|compilation-dir)|random-seed|instrument-functions-exclude-\w+-list)[= ]/,
  /^-f(profile-(use|instr-use|sample-use|list|remapping-file|(filter|exclude)-files)|auto-profile|randomize-layout-seed-file)=/,
  /^-f(sanitize(-[a-z]+)?-(ignore|allow|black|white)list|module-(file|map-file|name)|prebuilt-module-path)=/,
  /^-f(no-)?(implicit-module(s|-maps)|modules(-(strict-)?decluse|-search-all|-local-submodule-visibility)?)$/,
  /^-f(no-)?(compare-elim|embed-bitcode(-marker|=\w+)?)$/,
  // They say where the program writes its counts, and it runs in the sandbox.
  /^-fprofile-(generate|instr-generate|dir)=/,
  // The link.
  /^-(static|shared)(-[\w+]+)?$/,
  /^-(no(stdlib(\+\+)?|defaultlibs|startfiles|libc)|(no-)?pie|rdynamic|export-dynamic|symbolic|dynamiclib|bundle|dead_strip|[rsnN])$/,
  /^-([uez]|rpath|(weak_)?framework|install_name|(compatibility|current)_version|undefined|exported_symbols_list|force_load) [^-]/,
  /^-u[\w$.]+$/,
  // The guard has rules of its own for what follows these, and refuses the rest.
  /^(-W[alp],|-X(clang|linker|assembler|preprocessor)[ =]|--?specs[= ]|-B|--prefix=|--gcc-(toolchain|install-dir)=)/,
  /^-mllvm[ =]--?(?!.*(dump|export|import-jscop|show|log|trace|emit|write))([amt]san|hwasan|sanitizer|x86|aarch64|arm|riscv|amdgpu|wasm|enable|disable|force|inline|unroll|vectorize|loop|slp|align|instcombine|import|polly|regalloc)\b/,
);

/**
 * rustc reads a C compiler's harmless options otherwise: -gLdir is -g -L dir, and it loads procedural macros from
 * library paths and sysroots. A target's JSON file names a linker.
 */
const OF_RUSTC = anyOf(
  /^(--(edition|crate-type|crate-name|cfg|check-cfg|cap-lints)[= ]|-[ADFW] ?[\w:-]+$|-g$|-O(\d*|[sz])$|-l ?\w[\w=+.-]*$)/,
  /^--target[= ](?!.*\.json$)[\w.-]+$/,
  /^-C ?(opt-level|debuginfo|debug-assertions|overflow-checks|panic|target-(cpu|feature)|codegen-units|metadata|embed-bitcode)=/,
);

/** Whether an option, with its value, is known to run nothing and write nothing. It must still pass the guard. */
export function isKnownHarmless(option: string[], language?: Language): boolean {
  const text = option.join(' ');
  if (language === 'rust') return OF_RUSTC.test(text);
  return FEATURES.has(FEATURE.exec(text)?.[1] ?? '') || OTHERS.test(text);
}
