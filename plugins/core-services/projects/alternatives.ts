import { type Compilation, groupOptions, languageOfFile } from 'ce-kit/toolchain';
import { displayPath } from '../../../src/util/paths.ts';

const LISTED = 5;
const OUTPUTS = /^-(c$|o|M|Wp,-MM?D|frandom-seed=)/;

/** The compiler and the options that say how a file is compiled, not where the results go. */
const traitsOf = ({ command }: Compilation): string[] =>
  groupOptions(command.argv)
    .filter(([name = '']) => !OUTPUTS.test(name) && (name.startsWith('-') || !languageOfFile(name)))
    .map((option) => option.join(' '));

function difference(traits: string[], base: string[]): string {
  const shown = (label: string, some: string[]) =>
    some.length > 0 ? [`${label} ${some.slice(0, 4).join(' ')}${some.length > 4 ? ' …' : ''}`] : [];
  const added = traits.filter((trait) => !base.includes(trait));
  const lacking = base.filter((trait) => !traits.includes(trait));
  return [...shown('with', added), ...shown('without', lacking)].join(' and ') || 'with its options in another order';
}

/** Tells the other ways that a thing is built from the chosen one: by their place, or else by their options. */
export function describeAlternatives(
  cwd: string,
  subject: string,
  best: Compilation,
  rest: Compilation[],
): string | undefined {
  const placeOf = ({ buildDir, configuration, target }: Compilation) =>
    [displayPath(buildDir, cwd), configuration, target].filter(Boolean).join(' ');
  const keyOf = (choice: Compilation) => JSON.stringify([placeOf(choice), traitsOf(choice)]);
  const seen = new Set([keyOf(best)]);
  const others = rest.filter((choice) => !seen.has(keyOf(choice)) && seen.add(keyOf(choice)));
  if (others.length === 0) return undefined;

  const elsewhere = [...new Set(others.map(placeOf))].filter((place) => place !== placeOf(best));
  const alongside = others
    .filter((choice) => placeOf(choice) === placeOf(best))
    .map((choice) => difference(traitsOf(choice), traitsOf(best)));
  const listed = (items: string[]) => items.slice(0, LISTED).join('; ');
  return [
    `${subject} is built in ${others.length + 1} ways; this is the most optimised (${placeOf(best)}).`,
    elsewhere.length > 0 && `buildDir, configuration or target chooses another: ${listed(elsewhere)}.`,
    alongside.length > 0 && `The same build also compiles it ${listed(alongside)}. For that, give "compileCommand".`,
  ]
    .filter(Boolean)
    .join(' ');
}
