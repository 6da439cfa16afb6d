import type { Message, Said } from './read.ts';

const DEFAULT_ARGUMENT = /, std::(default_delete|allocator|char_traits)</;
const OPERATOR = /^(<=>|<<=?|>>=?|&&|\|\||[-+*/%^&|<>=!]=?)/;
const plain = ({ message }: Said): string => message.replace(/[‘’]/g, "'").trim();

/** The end of the template arguments that open at `start`. */
function closing(text: string, start: number): number {
  for (let [at, depth] = [start, 0]; at < text.length; at++) {
    depth += Number(text[at] === '<') - Number(text[at] === '>');
    if (depth === 0) return at + 1;
  }
  return text.length;
}

function bindingsIn(text: string): Map<string, string> {
  const list = /\[with (.*)\]/.exec(text)?.[1] ?? '';
  return new Map(
    list.split('; ').flatMap((binding): [string, string][] => {
      const [, name, value] = /^[\w :]*?\b(\w+) = (.*)$/.exec(binding) ?? [];
      return name && value ? [[name, value.replace(/^\{(.*)\}$/, '$1')]] : [];
    }),
  );
}

/** Types as a person writes them: gcc's `[with T = int]` filled in, and the library's default arguments left out. */
export function tidyTypes(message: string): string {
  const bindings = bindingsIn(message);
  let text = message;
  if (bindings.size > 0 && ![...bindings.values()].some((value) => /, \w+ = /.test(value)))
    text = text.replace(/ \[with .*\]/, '').replace(/\b(\w+)(?: \.\.\.)?/g, (all, name) => bindings.get(name) ?? all);
  for (let found = DEFAULT_ARGUMENT.exec(text); found; found = DEFAULT_ARGUMENT.exec(text))
    text = text.slice(0, found.index) + text.slice(closing(text, found.index + found[0].length - 1)).trimStart();
  return text.replace(/std::(__cxx11::|__1::)?basic_string<char>/g, 'std::string').replace(/> (?=>)/g, '>');
}

const HASH_USE =
  /(?:deleted function '|structor of '|call to '\(|type '|is_copy_constructible<|__is_invocable<)(?:const )?(?:std::)?hash(?=<)/;

/** The type that has no `std::hash`. Every use of its container then fails, and all those are one mistake. */
export function unhashedType(messages: Message[]): string | undefined {
  for (const text of messages.flatMap((message) => [message, ...message.notes]).map(plain)) {
    const found = HASH_USE.exec(text);
    const start = found ? found.index + found[0].length : 0;
    if (found) return tidyTypes(text.slice(start + 1, closing(text, start) - 1)).trim();
  }
  return undefined;
}

function uncopyableType(message: Message): string | undefined {
  const text = tidyTypes(plain(message));
  const [, owner, argument] =
    /^use of deleted function '.*?([\w:]+(?:<.*>)?)::(?:\w+|operator=)\(const (.*)&\)'/.exec(text) ?? [];
  if (argument && owner?.endsWith(argument)) return argument;
  const named = /^call to (implicitly-deleted copy|deleted) constructor of '(.*?)'(?: \(aka '(.*)'\))?$/.exec(text);
  const deleted = message.notes.find((note) => /marked deleted here$/.test(note.message))?.quote ?? '';
  if (named && (named[1] !== 'deleted' || /(\w+) ?\(const \1 ?&/.test(deleted))) return named[3] ?? named[2];
  if (!/^static.assert/.test(text)) return undefined;
  const { _ValueType: made, _Tp: from } = Object.fromEntries(bindingsIn(message.trail[0]?.message ?? ''));
  return made && from === `const ${made}&` ? made : /is_constructible<(.*), const \1 &>/.exec(text)?.[1];
}

/** clang names the operands and only points at the operator. Behind `std::less<>`, only a note names it. */
function missingOperator(message: Message): string | undefined {
  if (/^no match(ing function)? for call to .*(less|equal_to|greater)<void>/.test(message.message))
    return message.notes.map((note) => /no match for 'operator.*/.exec(plain(note))?.[0]).find(Boolean);
  const operands = /^invalid operands to binary expression \((.*)\)$/.exec(plain(message))?.[1];
  const operator = message.caret === undefined ? undefined : OPERATOR.exec(message.quote?.slice(message.caret) ?? '');
  return operands && operator ? `there is no operator${operator[0]} for ${tidyTypes(operands)}` : undefined;
}

/** The concept that was asked for, and the part of it that does not hold. */
function unmetConstraint(message: Message): string | undefined {
  if (!/^(no matching|no match for call)|constraint/.test(message.message)) return undefined;
  const notes = message.notes.map(plain);
  const reasons = notes.flatMap((note) => /^because (.*)/.exec(note)?.[1] ?? []);
  if (reasons.length > 0) return [...new Set([reasons[0], reasons.at(-1)])].join(', as ');
  // The first chain is the call's own, and ends with the concept that the callee names.
  const isLink = (note = '') => note.startsWith('required for the satisfaction of');
  const concept = notes.find((note, index) => isLink(note) && !isLink(notes[index + 1]));
  const part = notes.findLast((note) => /^the (required )?(expression|type) '/.test(note));
  const asked = concept && `${tidyTypes(concept).replace('required for the satisfaction of ', '')} is not satisfied`;
  return [asked, part && tidyTypes(part)].filter(Boolean).join(', as ') || undefined;
}

/** What the messages about one mistake show to be missing, where the first does not say so itself. */
export function whatIsMissing(messages: [Message, ...Message[]]): string | undefined {
  const [first] = messages;
  const unhashed = unhashedType(messages);
  if (unhashed) return `there is no std::hash<${unhashed}>`;
  const uncopyable = messages.map(uncopyableType).findLast(Boolean);
  if (uncopyable) return `${uncopyable} cannot be copied`;
  const [instantiation] = first.trail;
  const isBareAssertion = /^static assertion failed(:|$)/.test(first.message) && instantiation?.line === undefined;
  return (
    missingOperator(first) ??
    unmetConstraint(first) ??
    (isBareAssertion ? /\[(with .*)\]/.exec(instantiation?.message ?? '')?.[1] : undefined)
  );
}
