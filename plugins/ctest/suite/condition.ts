import type { Stats } from 'node:fs';
import { ctestRegex } from './regex.ts';
import type { Argument } from './script.ts';
import { isOn, Unsupported, type Variables, wordsOf } from './values.ts';

const FALSE = /^(|0|off|no|false|n|ignore|(.*-)?notfound)$/is;
const MAX_WORDS = 500;

/** The condition of an `if`. As in CMake, AND and OR bind alike, from the left. */
export function holds(args: Argument[], variables: Variables, stat: (path: string) => Stats | undefined): boolean {
  const words = args.flatMap((argument) => {
    const bare = typeof argument !== 'string' && !argument.quoted;
    return wordsOf([argument], variables).map((text) => ({ text, bare }));
  });
  if (words.length > MAX_WORDS) throw new Unsupported('so long a condition');
  const take = (keyword: string) => words[0]?.bare && words[0].text === keyword && words.shift();
  const next = () => words.shift() ?? { text: '', bare: false };
  const valueIn = ({ text, bare }: ReturnType<typeof next>) => (bare ? (variables.get(text) ?? text) : text);

  function term(): boolean {
    if (take('NOT')) return !term();
    if (take('(')) {
      const inner = chain();
      take(')');
      return inner;
    }
    if (take('EXISTS')) return stat(next().text) !== undefined;
    if (take('IS_DIRECTORY')) return stat(next().text)?.isDirectory() ?? false;
    if (take('DEFINED')) {
      const { text } = next();
      if (text.startsWith('ENV{')) throw new Unsupported('a variable of the environment');
      return variables.has(text);
    }
    const left = next();
    if (take('STREQUAL')) return valueIn(left) === valueIn(next());
    if (take('MATCHES')) return ctestRegex(next().text).test(valueIn(left));
    if (take('IS_NEWER_THAN')) {
      const [first, second] = [stat(left.text), stat(next().text)];
      return !first || !second || first.mtimeMs >= second.mtimeMs;
    }
    if (isOn(left.text) || Number(left.text)) return true;
    return left.bare && !FALSE.test(left.text) && !FALSE.test(variables.get(left.text) ?? '');
  }

  function chain(): boolean {
    let value = term();
    for (;;) {
      if (take('AND')) value = term() && value;
      else if (take('OR')) value = term() || value;
      else return value;
    }
  }

  const value = chain();
  if (words[0]) throw new Unsupported(`${words[0].text.slice(0, 40)} in a condition`);
  return value;
}
