import { join, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { type Compiler, groupOptions, PROGRAMS, type Unit } from 'ce-kit/toolchain';
import { once } from '../../../src/util/once.ts';
import { isFile } from '../../../src/util/signature.ts';

const MOVES_HEADERS = /^(-m(?!llvm)|--?specs|--sysroot|-isysroot|-nostdinc|-stdlib=|--?target)/;
const SEARCH_LIST = /^#include <\.\.\.> search starts here:\n(.*?)^End of search list/ms;

/** Where a cross compiler finds its libraries' headers, which clang cannot guess. Clang keeps its own stddef.h and intrinsics. */
export async function crossHeaderFlags(ctx: Context<unknown>, builder: Compiler, unit: Unit): Promise<string[]> {
  if (builder.native) return [];
  const flags = groupOptions(unit.flags)
    .filter(([name = '']) => MOVES_HEADERS.test(name))
    .flat();
  return once(ctx, JSON.stringify(['cross headers', builder.id, unit.language, unit.directory, flags]), async () => {
    const programs = await ctx.use(PROGRAMS);
    const empty = { ...unit, file: programs.writeSource('', unit.language), flags: [...flags, '-v'] };
    const { process } = await programs.compile(builder, empty, 'preprocessed', { quiet: true, env: { LC_ALL: 'C' } });
    const listed = SEARCH_LIST.exec(process.stderr)?.[1]?.split('\n').filter(Boolean) ?? [];
    const folders = listed.map((line) => resolve(unit.directory, line.trim()));
    const own = folders.findIndex((folder) => isFile(join(folder, 'stdarg.h')) && !isFile(join(folder, 'stdio.h')));
    const libraries = folders.flatMap((folder, index) =>
      index === own || folder.endsWith('include-fixed') ? [] : [index < own ? '-isystem' : '-idirafter', folder],
    );
    return folders.length > 0 ? ['-nostdlibinc', ...libraries] : [];
  });
}
