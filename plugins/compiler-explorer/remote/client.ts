import { setTimeout as sleep } from 'node:timers/promises';
import { isFailure, messageOf, toolFailure } from 'ce-kit/plugin';
import { readBody } from '../../../src/util/http-body.ts';
import { isObject } from '../../../src/util/text.ts';
import type { ExplorerContext } from '../options.ts';

const ATTEMPTS = 3;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;
const MAX_REPLY_BYTES = 64 * 1024 ** 2;
/** The request was turned away before any work was done, so even a run may be sent again. */
const TURNED_AWAY = [429, 503];
const GATEWAY_FAULTS = [502, 504];
const URL_KEY = 'plugins.compiler-explorer.url';

export const WAITS_FOR_TRUST = `The instance in ${URL_KEY} is not used until you run "ce-kit trust".`;

export const waitsForTrust = (ctx: ExplorerContext): boolean =>
  !ctx.options.url && ctx.host.skippedKeys.includes(URL_KEY);

/** The configured instance's address, without credentials or a final slash. */
export function instanceUrl(ctx: ExplorerContext): string | undefined {
  const { url } = ctx.options;
  if (!url) return undefined;
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol))
    throw toolFailure('INVALID_INPUT', `${URL_KEY} is not an http or https address.`, 'Correct it in the config.');
  return parsed.origin + parsed.pathname.replace(/\/$/, '');
}

export function noInstance(ctx: ExplorerContext, need: string) {
  return waitsForTrust(ctx)
    ? toolFailure('UNTRUSTED', `${need} ${WAITS_FOR_TRUST}`, 'Run: ce-kit trust')
    : toolFailure('UNAVAILABLE', `${need} None is configured.`, `Set ${URL_KEY} in trusted config.`);
}

function headersFor(url: string): Record<string, string> {
  const { username, password } = new URL(url);
  const credentials = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  return {
    accept: 'application/json',
    // A kept connection may be closed just as it is used again, and a POST cannot safely be repeated.
    connection: 'close',
    'content-type': 'application/json',
    ...(username && { authorization: `Basic ${credentials}` }),
  };
}

function parsedOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Errors come as JSON of two shapes, as plain text, and as whole pages. */
function complaintIn(text: string): string {
  const body = parsedOrNothing(text);
  const said = isObject(body) ? (body.message ?? body.error) : text.startsWith('<') ? '' : text;
  return typeof said === 'string' && said ? `: ${said.slice(0, 200).trim()}` : '';
}

async function attempt(ctx: ExplorerContext, base: string, path: string, body?: object) {
  const { url = '', timeoutS } = ctx.options;
  const timeout = AbortSignal.timeout(Math.ceil(timeoutS * 1000));
  try {
    const response = await fetch(base + path, {
      method: body ? 'POST' : 'GET',
      body: body && JSON.stringify(body),
      headers: headersFor(url),
      // Source goes to the configured address and nowhere else.
      redirect: 'manual',
      signal: AbortSignal.any([ctx.signal, timeout]),
    });
    const text = await readBody(response, MAX_REPLY_BYTES);
    if (text === undefined) throw toolFailure('TOOL_FAILED', 'The instance sent over 64 MB.', 'Ask it for less.');
    return { response, text };
  } catch (error) {
    ctx.signal.throwIfAborted();
    if (isFailure(error)) throw error;
    if (!timeout.aborted) return { text: messageOf((error as Error).cause ?? error) };
    throw toolFailure(
      'TIMEOUT',
      `${base} did not answer within ${timeoutS} s.`,
      'Try again, or raise plugins.compiler-explorer.timeoutS.',
    );
  }
}

/** GETs a path, or POSTs `body` to it. Gives the JSON reply, or nothing for a 404. */
export async function request(ctx: ExplorerContext, path: string, body?: object): Promise<unknown> {
  const base = instanceUrl(ctx);
  if (!base) throw noInstance(ctx, 'This needs a Compiler Explorer instance.');
  const fix = `Check that ${URL_KEY} is the address of a running Compiler Explorer.`;
  for (let tries = 1; ; tries++) {
    const { response, text } = await attempt(ctx, base, path, body);
    if (response?.status === 404) return undefined;
    if (response?.ok) {
      const reply = parsedOrNothing(text);
      if (reply === undefined) throw toolFailure('UNAVAILABLE', `${base} did not answer in JSON.`, fix);
      return reply;
    }
    const isBusy = response !== undefined && TURNED_AWAY.includes(response.status);
    const isDown = response === undefined || GATEWAY_FAULTS.includes(response.status);
    if (tries === ATTEMPTS || !(isBusy || (isDown && !body))) {
      const message = response
        ? `${base} answered ${response.status}${complaintIn(text)}`
        : `${base} cannot be reached: ${text}`;
      throw toolFailure(isBusy || isDown ? 'UNAVAILABLE' : 'TOOL_FAILED', message, isBusy ? 'Try again later.' : fix);
    }
    const asked = Number(response?.headers.get('retry-after')) * 1000;
    await sleep(Math.min(asked || FIRST_PAUSE_MS * tries ** 2, LONGEST_PAUSE_MS), undefined, { signal: ctx.signal });
  }
}

/** A reply in the shape that the caller relies on. */
export function shaped<Value>(schema: { safeParse(value: unknown): { data?: Value } }, reply: unknown): Value {
  const { data } = schema.safeParse(reply);
  if (data !== undefined) return data;
  throw toolFailure(
    'UNAVAILABLE',
    'The instance did not answer as Compiler Explorer does.',
    `Check ${URL_KEY}, path included.`,
  );
}
