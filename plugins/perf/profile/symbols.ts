import { basename, normalize } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { DEMANGLER, isLibraryFile, sourceNameOf } from 'ce-kit/toolchain';
import { isFile } from '../../../src/util/signature.ts';
import type { Frame, Site, Stack } from './stacks.ts';

const SYSTEM_MODULE =
  /^(\[|\?|\/\/|\/(usr\/)?lib(32|64|exec)?\/)|\/(libc|libm|libstdc\+\+|libc\+\+(abi)?|libgcc_s|ld-linux[\w-]{0,20})\.so/;
const LIBRARY_NAME = /^(std|core|alloc|__gnu_cxx|hashbrown)::|^operator (new|delete)|^_[_a-zA-Z]|^\[|@plt$/;
const START_UP = /^(_start|__libc_start_\w+|\(below main\)|start_thread|(__)?clone3?|\[(libc\.so|ld-)[^\]]*\])$/;

type Located = Omit<Frame, 'own'>;

/** Reads `addr2line -a -f -i`: for each address its functions, the innermost inlined one first. */
export function parseAddr2line(text: string): Map<number, Located[]> {
  const found = new Map<number, Located[]>();
  const lines = text.split('\n');
  let frames: Located[] = [];
  for (let index = 0; index < lines.length; index++) {
    const name = lines[index] as string;
    if (/^0x[\da-f]{1,16}$/.test(name)) {
      frames = [];
      found.set(Number.parseInt(name, 16), frames);
    } else if (name) {
      const place = (lines[++index] ?? '').split(' (discriminator ')[0] as string;
      const colon = place.lastIndexOf(':');
      const isKnown = colon > 0 && !place.startsWith('??');
      const line = Number.parseInt(place.slice(colon + 1), 10);
      frames.push({
        name: name === '??' ? '' : name,
        ...(isKnown && { file: normalize(place.slice(0, colon)), line: line > 0 ? line : undefined }),
      });
    }
  }
  return found;
}

/** `std::map::find` for a name with all its template arguments, parameters and inline namespaces. */
export function shortName(name: string): string {
  const [symbol = '', version] = name.split('@');
  const plain = sourceNameOf(
    symbol.replace(/::h[\da-f]{16}$/, '').replace(/\{lambda[^#{]{0,2000}#\d{1,9}\}/g, 'lambda'),
  );
  const short = plain
    .replace(/::(__cxx11|__1|_V2)(?=::)/g, '')
    .replace(/^__GI_/, '')
    .replace(/:{4}/g, '::')
    .replace(/^::|::$/g, '');
  return (short || symbol) + (version === 'plt' ? '@plt' : '');
}

async function locateAll(ctx: Context<unknown>, sites: Site[]): Promise<Map<string, Map<number, Located[]>>> {
  const modules = [...new Set(sites.map(({ module }) => module))].filter(
    (path) => !SYSTEM_MODULE.test(path) && isFile(path),
  );
  const addr2line = await ctx.findBinary('addr2line');
  if (!addr2line) {
    ctx.noteLimitation(
      'No addr2line was found (it comes with binutils), so there are no lines and inlined code is not seen.',
    );
    return new Map();
  }
  const locate = async (path: string) => {
    const addresses = new Set(
      sites.filter(({ module }) => module === path).map(({ address }) => `0x${address.toString(16)}\n`),
    );
    const { stdout } = await ctx.exec(addr2line, ['-a', '-f', '-i', '-e', path], { stdin: [...addresses].join('') });
    return [path, parseAddr2line(stdout)] as const;
  };
  return new Map(await Promise.all(modules.map(locate)));
}

/** What runs before `main` or a thread's function is in every stack, and tells nothing. */
function withoutStartUp(frames: Frame[]): Frame[] {
  const last = frames.findLastIndex(({ name }) => !START_UP.test(name));
  return frames.slice(0, Math.max(0, last) + 1);
}

/** Turns addresses into functions and lines, with a frame for each inlined call. System libraries keep their symbols. */
export async function symbolise(ctx: Context<unknown>, stacks: Stack<Site>[]): Promise<Stack[]> {
  const sites = stacks.flatMap(({ levels }) => levels);
  const located = await locateAll(ctx, sites);
  const symbols = [...located.values()].flatMap((module) => [...module.values()].flat().map(({ name }) => name));
  const demangler = await ctx.use(DEMANGLER);
  const names = await demangler.demangle([...symbols, ...sites.flatMap(({ symbol }) => symbol ?? [])]);
  const hasLines = new Set(
    [...located].filter(([, module]) => [...module.values()].flat().some(({ line }) => line)).map(([path]) => path),
  );

  const known = new Map<string, Frame[]>();
  const framesAt = ({ module, address, symbol }: Site): Frame[] => {
    const found = symbol?.endsWith('@plt') ? [] : (located.get(module)?.get(address) ?? []);
    return (found.length > 0 ? found : [{ name: '' }]).map(({ name: given, file, line }) => {
      const full = given || symbol;
      const name = full ? shortName(names.get(full) ?? full) : `[${basename(module).replace(/[[\]]/g, '')}]`;
      const isOwnModule = !SYSTEM_MODULE.test(module) && !LIBRARY_NAME.test(name);
      // In a program with lines, code without a file was linked in from a library.
      const own = file
        ? !isLibraryFile(file) && (line !== undefined || isOwnModule)
        : isOwnModule && !hasLines.has(module);
      return { name, file: line ? file : undefined, line, own };
    });
  };
  const remembered = (site: Site): Frame[] => {
    const key = `${site.address} ${site.module}`;
    return known.get(key) ?? (known.set(key, framesAt(site)).get(key) as Frame[]);
  };
  return stacks.map(({ levels, weight }) => ({ levels: withoutStartUp(levels.flatMap(remembered)), weight }));
}
