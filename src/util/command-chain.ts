import { toolFailure } from '../plugin/failure.ts';
import { shellWords } from './shell-words.ts';

const SHELL_SYNTAX = /^(\|\|?|;|&|\d?>.*|<|cd)$/;

/** The commands of a line such as `./configure && make`. No shell sees it. `origin` names the line in the error. */
export function commandsOf(line: string, origin: string): string[][] {
  const commands: string[][] = [[]];
  for (const word of shellWords(line, origin)) {
    if (word === '&&') commands.push([]);
    else commands.at(-1)?.push(word);
  }
  if (commands.some((words) => words.length === 0 || words.some((word) => SHELL_SYNTAX.test(word))))
    throw toolFailure(
      'INVALID_INPUT',
      `${origin} takes commands joined by &&, and no other shell syntax.`,
      "Put the rest in a script, or write: sh -c '...'",
    );
  return commands;
}
