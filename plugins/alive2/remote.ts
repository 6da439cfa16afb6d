import { type Context, messageOf, toolFailure } from 'ce-kit/plugin';
import { functionsOfIr } from 'ce-kit/toolchain';
import { readBody } from '../../src/util/http-body.ts';
import { isObject } from '../../src/util/text.ts';
import { definitionOf, swapNames } from './ir-facts.ts';
import { flagsOf, type Prover } from './prover.ts';
import type { Pair } from './rewrite.ts';

const TIMEOUT_MS = 70_000;
const MAX_REPLY_BYTES = 8 * 1024 ** 2;
const FIX = 'Check plugins.alive2.url, or install alive-tv.';

/** What a module holds beside its functions. */
function surroundings(module: string): string[] {
  const rest = functionsOfIr(module).reduce((text, found) => text.replace(found.text, ''), module);
  return rest.split('\n').filter((line) => line.trim() !== '' && !/^(;|source_filename)/.test(line));
}

/** The instance takes one module with @src and @tgt, so what the two modules number must mean the same in both. */
export function asOneModule({ symbol, before, after }: Pair): string {
  const source = swapNames(before, symbol, 'src');
  const target = swapNames(after, symbol, 'src');
  const known = new Set(surroundings(source));
  const added = surroundings(target).filter((line) => !known.has(line));
  const nameOf = (line: string) => (line.startsWith('declare ') ? /@[^(]*/.exec(line)?.[0] : line.split(' = ')[0]);
  const taken = new Set([...known].map(nameOf));
  if (added.some((line) => taken.has(nameOf(line))))
    throw toolFailure(
      'UNAVAILABLE',
      'The two modules differ outside their functions, and the remote instance takes only one.',
      'Give "pair", or install alive-tv.',
    );
  // The instance would check every other pair too.
  const others = (text: string) => text.replace(/@(?!src\()(src|tgt)(?=[\w.]*\()/g, '@other_$1');
  const renamed = others(definitionOf(target, 'src')).replace('@src(', '@tgt(');
  return `${others(source)}\n${renamed}\n${added.join('\n')}\n`;
}

async function post(ctx: Context<unknown>, address: URL, body: object): Promise<unknown> {
  const response = await fetch(address, {
    method: 'POST',
    headers: { accept: 'application/json', 'content-type': 'application/json' },
    body: JSON.stringify(body),
    // The IR goes to the configured address and nowhere else.
    redirect: 'error',
    signal: AbortSignal.any([ctx.signal, AbortSignal.timeout(TIMEOUT_MS)]),
  });
  if (!response.ok) throw new Error(`status ${response.status}`);
  const text = await readBody(response, MAX_REPLY_BYTES);
  if (text === undefined) throw new Error('the reply is too large');
  return JSON.parse(text);
}

/** The Alive2 project runs a fork of Compiler Explorer, whose "assembly" is the report. */
export function remoteProver(ctx: Context<unknown>, url: string): Prover {
  const address = URL.canParse(url) ? new URL(`${url.replace(/\/$/, '')}/api/compiler/alive/compile`) : undefined;
  if (!address || !/^https?:$/.test(address.protocol) || address.username || address.password)
    throw toolFailure('INVALID_INPUT', 'plugins.alive2.url is no http or https address without a login.', FIX);
  ctx.noteLimitation(`The IR was sent to ${address.origin}, whose LLVM release and time limit are its own.`);
  return async (pair, query) => {
    const options = { userArguments: flagsOf(query).join(' '), filters: {} };
    const reply = await post(ctx, address, { source: asOneModule(pair), lang: 'llvm', options }).catch(
      (error: Error) => {
        ctx.signal.throwIfAborted();
        throw toolFailure(
          'UNAVAILABLE',
          `${address.origin} gave no usable answer: ${messageOf(error.cause ?? error)}.`,
          FIX,
        );
      },
    );
    const { code, asm, stderr } = isObject(reply) ? reply : {};
    const textOf = (lines: unknown) =>
      Array.isArray(lines)
        ? lines
            .filter(isObject)
            .map(({ text }) => text)
            .join('\n')
        : '';
    // After a failure the instance keeps no report.
    return code === 0
      ? textOf(asm)
      : `ERROR: the instance could not check it: ${textOf(stderr).split('\n')[0] || 'no reason given'}\n`;
  };
}
