import { resolve } from 'node:path';
import { splitPosition } from '../../util/lines.ts';
import type { Diagnostic } from '../diagnostic.ts';
import { readLinkLine } from './linkers.ts';

export type Place = Pick<Diagnostic, 'file' | 'line' | 'column'>;

/** One thing that a compiler said, with the source that it quoted and where in that it pointed. */
export interface Said extends Pick<Diagnostic, 'severity' | 'message' | 'flag' | 'symbol' | 'cause'>, Place {
  quote?: string;
  caret?: number;
}

/** A message with all that was printed around it. */
export interface Message extends Said {
  notes: Said[];
  /** The instantiations, inlinings and expansions that led to it, the innermost first. */
  trail: Said[];
  includedFrom: Place[];
  /** Equal for messages between which no other command was seen to start or end. */
  command: number;
}

const LONGEST_LINE = 20_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a build may force colours on
const COLOUR = /\x1b\[[\d;]*[mK]/g;
const SEVERITY = /(?:^|: )(fatal error|internal compiler error|sorry, unimplemented|error|warning|note|remark): /;
const PLACE = /:(\d+)(?::(\d+))?$/;
/** The quoted source under a message, which may itself hold text like "error: ". */
const QUOTED_SOURCE = /^ {0,200}(\d+|\+\+\+)? \|/;
const CARET = /^[\s~]*\^[\s~^]*$/;
const BULLET = /^ {2,200}[•*] (.*)$/;
const BULLET_PLACE = /^ {4,200}(\S.*:\d+):\s*$/;
const INCLUDED = /^(?:In file included| {16}) from (.*:\d+)[,:]$/;
const INSTANTIATION = /: (In (?:instantiation|substitution) of .*):$/;
const REQUIRED = /: {3}((?:recursively )?(?:required|in) .*)$/;
const INLINED = /^ {4}(inlined from .*) at (.*:\d+)[,:]$/;
const STEP =
  /^(in (instantiation|expansion|evaluation|call to|implicit|defaulted|value-init|.constexpr. expansion)|while (substituting|checking|declaring|rewriting)|during template|required from)/;
const BOUNDARY = /^(\d+ (warnings? and \d+ )?errors? generated|FAILED: |\[ *\d+(%|\/\d+)\] |\S*make(\[\d+\])?: \*\*\*)/;
const DIRECTORY = /^\S*(?:make(?:\[\d+\])?|ninja): (Entering|Leaving) directory [`'‘](.*)['’]$/;

function readLine(text: string): Said | undefined {
  const match = SEVERITY.exec(text);
  if (!match) return undefined;
  const word = match[1] as string;
  const severity = word === 'warning' || word === 'note' || word === 'remark' ? word : 'error';
  let message = text.slice(match.index + match[0].length);
  const bracket = message.endsWith(']') ? message.lastIndexOf(' [-') : -1;
  // clang writes [-Werror,-Wname] and gcc [-Werror=name].
  const option = bracket === -1 ? undefined : message.slice(bracket + 2, -1);
  const flag = option?.split(',').at(-1)?.replace('-Werror=', '-W');
  if (bracket !== -1) message = message.slice(0, bracket);
  if (word === 'internal compiler error') message = `${word}: ${message}`;
  const origin = text.slice(0, match.index);
  const place = PLACE.exec(origin);
  const where = place && {
    file: origin.slice(0, place.index),
    line: Number(place[1]),
    column: Number(place[2]) || undefined,
  };
  return { severity, message, ...where, flag };
}

/** What gcc prints before a message, to say how it got there. */
function readStep(text: string): Said | undefined {
  const inlined = INLINED.exec(text);
  if (inlined) return { severity: 'note', message: inlined[1] as string, ...splitPosition(inlined[2] as string) };
  const match = INSTANTIATION.exec(text) ?? REQUIRED.exec(text);
  if (!match || SEVERITY.test(text.slice(0, match.index + 2))) return undefined;
  return { severity: 'note', message: match[1] as string, ...splitPosition(text.slice(0, match.index)) };
}

function addQuote(said: Said | undefined, text: string, gutter: RegExpExecArray | null): void {
  if (!said) return;
  const body = gutter ? text.slice(gutter[0].length + 1) : text;
  if (!gutter || Number(gutter[1]) === said.line) said.quote ??= body;
  else if (!gutter[1] && said.quote !== undefined && body.includes('^')) said.caret ??= body.indexOf('^');
}

/** Every message in a compiler's or a build's output. With `directory`, paths are made absolute. */
export function readMessages(output: string, directory?: string): Message[] {
  const messages: Message[] = [];
  const folders = directory === undefined ? [] : [directory];
  const lines = output.split(/\r?\n/).map((line) => line.slice(0, LONGEST_LINE).replace(COLOUR, ''));
  let [trail, includedFrom, command] = [[] as Said[], [] as Place[], 0];
  let latest: Said | undefined;
  const placed = <Item extends Place>(item: Item): Item =>
    item.file && folders.length > 0 && !item.file.startsWith('<')
      ? Object.assign(item, { file: resolve(...folders, item.file) })
      : item;
  const addNote = (note: Said, to: Message) => {
    // Steps before a note belong to a candidate that was tried, and are no part of the way to the error.
    to.notes.push(...trail, note);
    if (STEP.test(note.message) && to.notes.length - 1 <= to.trail.length + 4) to.trail.push(note);
    trail = [];
  };

  for (const [index, text] of lines.entries()) {
    const last = messages.at(-1);
    const next = lines[index + 1] ?? '';
    const gutter = QUOTED_SOURCE.exec(text);
    const isBareQuote = !gutter && next.length < 2000 && CARET.test(next);
    if (gutter || isBareQuote) {
      addQuote(latest, text, gutter);
      if (isBareQuote && latest) latest.caret ??= next.indexOf('^');
      continue;
    }
    const bullet = last?.file && last.command === command ? BULLET.exec(text)?.[1] : undefined;
    if (last && bullet) {
      const [, place] = BULLET_PLACE.exec(next) ?? [];
      latest = placed({ severity: 'note', message: bullet, ...(place && splitPosition(place)) });
      // The count of candidates is a heading, which older releases did not print.
      if (!/^there (is|are) \d+ candidate/.test(bullet)) last.notes.push(latest);
      continue;
    }
    const [, move, folder = ''] = DIRECTORY.exec(text) ?? [];
    if (move === 'Entering' && directory !== undefined) folders.push(folder);
    if (move === 'Leaving' && folders.lastIndexOf(folder) > 0) folders.splice(folders.lastIndexOf(folder), 1);
    if (move || BOUNDARY.test(text)) {
      [trail, includedFrom, command] = [[], [], command + 1];
      continue;
    }
    const included = INCLUDED.exec(text)?.[1];
    if (included) {
      includedFrom.push(placed(splitPosition(included)));
      continue;
    }
    const step = readStep(text);
    if (step) {
      latest = placed(step);
      trail = INSTANTIATION.test(text) ? [latest] : [...trail.slice(-100), latest];
      continue;
    }
    const linked = readLinkLine(lines, index);
    const said = linked ?? readLine(text);
    if (!said) continue;
    if (said.severity === 'note' && last) {
      latest = placed(said);
      addNote(latest, last);
    } else {
      const message = placed({ ...said, notes: linked?.notes.map(placed) ?? [], trail, includedFrom, command });
      messages.push(message);
      [latest, trail] = [message, []];
    }
    includedFrom = [];
  }
  return messages;
}
