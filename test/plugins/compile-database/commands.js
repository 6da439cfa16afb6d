import { join } from 'node:path';
import { folder, writeFiles } from '../../support/ce-kit.js';

/** A checkout whose compile database has these commands. Each is for a.c unless it is an entry of its own. */
export function checkout(files, ...commands) {
  const root = folder({ '.git/HEAD': '', ...files });
  const entries = commands.map((command) => ({
    directory: root,
    file: 'a.c',
    ...(typeof command === 'string' ? { command: command.replaceAll('$ROOT', root) } : command),
  }));
  writeFiles(root, { 'compile_commands.json': JSON.stringify(entries) });
  return { root, file: join(root, 'a.c') };
}

export const notes = (reply) => (reply.limitations ?? []).join('\n');

/** Options of the kinds that each build writes. */
export const REAL_OPTIONS = {
  'Linux on x86': `-nostdinc -I./arch/x86/include -include ./include/linux/kconfig.h -D__KERNEL__ -fmacro-prefix-map=./= -std=gnu11
    -fshort-wchar -funsigned-char -fno-common -fno-PIE -fno-strict-aliasing -mno-sse -mno-3dnow -fcf-protection=branch
    -fno-jump-tables -m64 -falign-jumps=1 -mno-80387 -mno-fp-ret-in-387 -mpreferred-stack-boundary=3 -mskip-rax-setup
    -mno-red-zone -mcmodel=kernel -mstack-protector-guard-symbol=__ref_stack_chk_guard -fno-asynchronous-unwind-tables
    -mindirect-branch=thunk-extern -mfunction-return=thunk-extern -mharden-sls=all -fpatchable-function-entry=16,16
    -fno-delete-null-pointer-checks -O2 -fno-allow-store-data-races --param=allow-store-data-races=0 -fstack-protector-strong
    -ftrivial-auto-var-init=zero -fzero-call-used-regs=used-gpr -fmin-function-alignment=16 -fstrict-flex-arrays=3
    -fno-strict-overflow -fno-stack-check -fconserve-stack -fno-builtin-wcslen -pg -mrecord-mcount -mfentry -gdwarf-5
    -Wframe-larger-than=2048 -Wimplicit-fallthrough=5 -Werror=date-time -Wa,-mtune=generic32 -Wa,-gdwarf-5 -fms-extensions
    -fsanitize=kernel-address -fasan-shadow-offset=0xdffffc0000000000 --param asan-stack=1 -fsanitize-coverage=trace-pc
    -fno-var-tracking -femit-struct-debug-baseonly -fno-inline-functions-called-once -fzero-init-padding-bits=all`,
  'Linux with clang on arm64': `--target=aarch64-linux-gnu -fintegrated-as --prefix=/usr/bin/aarch64-linux-gnu- --gcc-toolchain=/usr
    -mlittle-endian -mgeneral-regs-only -mbranch-protection=pac-ret+leaf+bti -Wa,-march=armv8.5-a -ffixed-x18 -Qunused-arguments
    -fsanitize=shadow-call-stack -mretpoline-external-thunk -mno-global-merge -mllvm -asan-globals=1 -meabi gnu
    -frandomize-layout-seed-file=./scripts/basic/randstruct.seed`,
  'a microcontroller': `-mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard -mfp16-format=ieee --specs=nano.specs -specs=nosys.specs
    --sysroot=/opt/sdk/arm-zephyr-eabi -imacros gen/autoconf.h -ffreestanding -fno-printf-return-value -fno-reorder-functions
    -fno-defer-pop -fsingle-precision-constant -fstrict-volatile-bitfields -fno-tree-switch-conversion -mlongcalls -mmcu=atmega328p
    -march=rv32imac_zicsr -mabi=ilp32 -G 0 -EL -fno-use-cxa-atexit -fno-threadsafe-statics -fno-rtti -nostartfiles -T link.ld
    -Wl,--gc-sections,--print-memory-usage -u _printf_float -Og -ggdb3`,
  Bazel: `-U_FORTIFY_SOURCE -fstack-protector -B/usr/bin -Wunused-but-set-parameter -fno-omit-frame-pointer -std=c++0x -g0
    -frandom-seed=bazel-out/k8-opt/bin/_objs/a/a.pic.o -fPIC -iquote . -isystem external/zlib -fno-canonical-system-headers
    -D__DATE__="redacted" -fdebug-prefix-map=/proc/self/cwd=. -fmodule-name=//lib:a -fmodule-map-file=bazel-out/a.cppmap
    -fmodules-strict-decluse -Xclang -fmodule-map-file-home-is-cwd`,
  Xcode: `-x objective-c -target arm64-apple-ios15.0 -arch arm64 -fmessage-length=0 -fdiagnostics-show-note-include-stack
    -fmacro-backtrace-limit=0 -fobjc-arc -fobjc-weak -fpascal-strings -fapplication-extension -fasm-blocks -stdlib=libc++
    -isysroot /Applications/Xcode.app/iPhoneOS.sdk -iquote app-generated-files.hmap -F/build/Products -miphoneos-version-min=15.0
    -fvisibility=hidden -fvisibility-inlines-hidden -Wno-#warnings -framework Foundation`,
  'a distribution': `-specs=/usr/lib/rpm/redhat/redhat-hardened-cc1 -specs=/usr/share/dpkg/no-pie-compile.specs -pipe -grecord-gcc-switches
    -Wp,-D_FORTIFY_SOURCE=3 -fexceptions -fstack-clash-protection -ffile-prefix-map=/build/p=. -Wl,-z,relro -pthread -fopenmp
    -fuse-ld=gold -fno-plt -fno-semantic-interposition -Wl,--as-needed -fprofile-use=/build/p.profdata -fno-gnu-unique`,
};
