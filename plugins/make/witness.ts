import { basename, join } from 'node:path';
import { type Context, toolFailure } from 'ce-kit/plugin';
import { type Compiler, REGISTRY } from 'ce-kit/toolchain';
import { readLeftBehind } from '../../src/util/left-behind.ts';
import { removeQuietly, writeAtomically } from '../../src/util/store.ts';

const LONGEST_LIST = 64 * 1024 ** 2;
/** The variables that each sanitizer takes its log's path from. */
const VARIABLES: Record<string, string[]> = {
  address: ['ASAN_OPTIONS', 'LSAN_OPTIONS'],
  leak: ['LSAN_OPTIONS'],
  undefined: ['UBSAN_OPTIONS'],
  thread: ['TSAN_OPTIONS'],
  memory: ['MSAN_OPTIONS'],
};
const ALL = [...new Set(Object.values(VARIABLES).flat())];
const GIVEN = 'CE_KIT_GIVEN_';

const cString = (text: string): string =>
  `"${[...Buffer.from(text)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')}"`;

const sourceOf = (list: string): string => `#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
__attribute__((constructor(101))) static void ce_kit_witness(void) {
  static char line[4098];
  int saved = errno;
  static const char *const kept[] = {${ALL.map((name) => `"${GIVEN}${name}"`).join(', ')}};
  int at = ${ALL.length};
  ssize_t length = readlink("/proc/self/exe", line + 1, sizeof line - 2);
  int list = open(${cString(list)}, O_WRONLY | O_CREAT | O_APPEND, 0644);
  if (length < 0) length = 0;
  line[0] = '+';
  while (at--) {
    const char *given = getenv(kept[at]), *own = getenv(kept[at] + ${GIVEN.length});
    if (!given || !strstr(own ? own : "", given)) line[0] = (char)('0' + at);
  }
  if (list >= 0) {
    length = write(list, line, length + 2);
    close(list);
  }
  errno = saved;
}
`;

/** A test command is a script, so only the programs themselves can say that they ran. Each links this, which does. */
export class Witness {
  /** Programs must be able to write here. */
  readonly folder: string;
  readonly object: string;
  readonly #list: string;

  /** The test command's first step keeps the options, so that a program can tell whether they reached it. */
  readonly settings: string[];

  constructor(side: string, flags: string[] = []) {
    const sanitizers = flags.flatMap((flag) => /^-fsanitize=(.*)/.exec(flag)?.[1]?.split(',') ?? []);
    const read = sanitizers.flatMap((name) => VARIABLES[name] ?? []);
    this.settings = ALL.map((name) => `${GIVEN}${name}="${read.includes(name) ? `$${name}` : ''}"`);
    this.folder = join(side, 'ran');
    this.object = join(side, 'witness.o');
    this.#list = join(this.folder, 'programs');
  }

  async compile(ctx: Context<unknown>, chosen: Compiler | undefined): Promise<void> {
    const compiler = chosen ?? (await (await ctx.use(REGISTRY)).select(undefined, 'c'));
    const driver = compiler.drivers.c;
    const source = this.object.replace(/o$/, 'c');
    writeAtomically(source, sourceOf(this.#list));
    const args = [...(driver?.args ?? []), '-c', '-fPIC', source, '-o', this.object];
    const built = driver && (await ctx.exec(driver.binary, args, { quiet: true }));
    if (built?.exitCode !== 0)
      throw toolFailure(
        'UNAVAILABLE',
        `${compiler.name} cannot compile ${basename(source)}, a small POSIX program: ${built?.stderr.slice(0, 200) ?? ''}`,
        'Give "compiler", one that builds programs for this machine.',
      );
  }

  forget(): void {
    removeQuietly(this.#list);
  }

  /** The programs that ran since `forget`, and those of them whose sanitizer options were replaced. */
  read(): { ran: string[]; overruled: string[]; variable?: string } {
    const lines = [...new Set(readLeftBehind(this.#list, LONGEST_LIST)?.toString().split('\0').filter(Boolean))];
    const paths = (some: string[]) => [...new Set(some.map((line) => line.slice(1)))];
    const marks = lines.map((line) => line.charAt(0)).filter((mark) => mark !== '+');
    const [first] = marks.sort();
    const overruled = paths(lines.filter((line) => first !== undefined && line.startsWith(first)));
    return { ran: paths(lines), overruled, variable: ALL[Number(first)] };
  }
}
