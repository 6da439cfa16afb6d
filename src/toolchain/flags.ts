/** Options whose value is the next word. */
const TAKES_VALUE = new Set(
  `-o -x -I -D -U -L -l -u -T -e -z -B -F -A -C -Z -W -include -imacros -isystem -iquote -idirafter -iprefix -iwithprefix
  -iwithprefixbefore -isysroot -imultilib -iframework -include-pch -ivfsoverlay -MF -MT -MQ -MJ -Xclang -Xlinker -Xassembler
  -Xpreprocessor -Xanalyzer -mllvm -target -arch -framework -rpath -wrapper -specs -dumpdir -dumpbase -dumpbase-ext -aux-info
  -resource-dir -gcc-toolchain --sysroot --param --config --specs --output --target --edition --crate-type --crate-name --cfg
  --emit --extern --out-dir --codegen --serialize-diagnostics -serialize-diagnostics --include-directory
  --include-directory-after --include --imacros --include-prefix --include-with-prefix --include-with-prefix-before
  --include-with-prefix-after --define-macro --undefine-macro --library-directory --language --std --embed-dir -cxx-isystem
  -isystem-after -iwithsysroot -stdlib++-isystem -imultiarch -iframeworkwithsysroot -iapinotes-modules -vfsoverlay
  -index-store-path -index-unit-output-path -gen-cdb-fragment-path -dependency-file -dependency-dot -module-dependency-dir
  -working-directory -dsym-dir -fdebug-compilation-dir -fmodules-user-build-path -ftrapv-handler -meabi -mthread-model -G
  -target-variant -darwin-target-variant -weak_framework -install_name -compatibility_version -current_version -undefined
  -exported_symbols_list -force_load`.split(/\s+/),
);
// In a C compiler these three stand alone; only rustc gives them a value.
const RUST_ONLY = new Set(['-C', '-W', '-Z']);

/** Groups a command line into options, each with its value, so that none is mistaken for the other. */
export function groupOptions(words: string[]): string[][] {
  const groups: string[][] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] as string;
    const next = words[index + 1];
    const takesValue = TAKES_VALUE.has(word) && next !== undefined && !(RUST_ONLY.has(word) && next.startsWith('-'));
    groups.push(takesValue ? [word, words[++index] as string] : [word]);
  }
  return groups;
}

/** The flags without those options whose first word matches. Their values go with them. */
export function withoutOptions(flags: string[], pattern: RegExp): string[] {
  return groupOptions(flags)
    .filter(([name = '']) => !pattern.test(name))
    .flat();
}

export const OPTIMISATION_LEVEL = /^-O(\d*|[szg]|fast)$/;

/** The level in force: the last one given, or -O0. */
export const levelOf = (flags: string[]): string => flags.findLast((flag) => OPTIMISATION_LEVEL.test(flag)) ?? '-O0';

const LINK_ONLY =
  /^(-[lLT]|-Wl,|-Xlinker$|-fuse-ld=|-(static|shared)(-lib\w+\+*)?$|-(rdynamic|pie|no-pie|(weak_)?framework|force_load|undefined|s)$|[^-].*\.(o|a|so(\.\d+)*|dylib|tbd|lib|obj|ld)$)/;

/** Libraries must follow the sources on a link line, and draw warnings where nothing is linked. */
export function splitLinkFlags(words: string[]): { flags: string[]; linkFlags: string[] } {
  const groups = groupOptions(words);
  const isForLinker = ([name = '']: string[]) => LINK_ONLY.test(name);
  return { flags: groups.filter((group) => !isForLinker(group)).flat(), linkFlags: groups.filter(isForLinker).flat() };
}
