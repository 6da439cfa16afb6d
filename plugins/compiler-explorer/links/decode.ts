import { deflateSync, inflateSync } from 'node:zlib';
import { isObject } from '../../../src/util/text.ts';
import { inflateLzString } from './lz-string.ts';
import { parseRison } from './rison.ts';

const MAX_STATE_BYTES = 16 * 1024 ** 2;
/** Older instances read only the plain form, so it is kept while it is short enough. */
const DEFLATED_FROM = 1500;
/** A long link shortens the words of its window layout to one character each. Only these matter here. */
const KEYS: Record<string, string> = { b: 'labels', g: 'content', h: 'componentName', i: 'componentState', j: 'id' };
const VALUES: Record<string, boolean> = { 0: true, 1: false };

function expanded(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(expanded);
  if (isObject(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key.length === 1 ? (KEYS[key] ?? key) : key, expanded(item)]),
    );
  if (typeof value !== 'string') return value;
  return value.length === 1 ? VALUES[value] : value.replace(/^___(?=.$)/s, '');
}

function fromFragment(fragment: string): unknown {
  const read = (text: string) => parseRison(`(${decodeURIComponent(text.replaceAll('+', ' '))})`);
  const outer = read(fragment);
  const isPacked = isObject(outer) && typeof outer.z === 'string';
  return expanded(isPacked ? read(inflateLzString(String(outer.z), MAX_STATE_BYTES)) : outer);
}

function fromClientState(encoded: string): unknown {
  const bytes = Buffer.from(decodeURIComponent(encoded), 'base64');
  const isPlain = /^\s*\{/.test(bytes.subarray(0, 20).toString());
  return JSON.parse((isPlain ? bytes : inflateSync(bytes, { maxOutputLength: MAX_STATE_BYTES })).toString());
}

/** The state that a link holds itself, or else the id that its instance keeps it under. Throws if it is neither. */
export function decodeLink(link: string): { state: unknown } | { id: string; host?: string } {
  const [address = ''] = link.split('#', 1);
  const [, encoded] = /\/clientstate\/([^?]+)/.exec(address) ?? [];
  if (encoded) return { state: fromClientState(encoded) };
  const [, id] = /^([\w-]+)$/.exec(link) ?? /(?:^|\/)(?:z|resetlayout|shortlinkinfo)\/([\w-]+)/.exec(address) ?? [];
  if (id) return { id, host: /^(?:https?:\/\/|(?=[\w-]+\.))([^/]+)\//.exec(address)?.[1]?.replace(/^.*@/, '') };
  if (link.length > address.length + 1) return { state: fromFragment(link.slice(address.length + 1)) };
  throw new Error('it has no /z/ID, /clientstate/ or # part');
}

/** A link that needs no storage, since it carries the state. */
export function encodeLink(base: string, state: object): string {
  const plain = Buffer.from(JSON.stringify(state));
  return `${base}/clientstate/${(plain.length > DEFLATED_FROM ? deflateSync(plain) : plain).toString('base64url')}`;
}
