import { basename, dirname, resolve } from 'node:path';
import type { Diagnostic } from 'ce-kit/toolchain';
import { smallTextOf } from '../../../src/util/source-line.ts';
import { LIBRARY } from './link-command.ts';
import { isSameName, keyFunctionIn, splitName } from './names.ts';
import type { Sighting, Survey } from './survey.ts';

export type Verdict = Pick<Diagnostic, 'cause' | 'fix'>;
/** A rule gives nothing when it does not apply, and an empty verdict when it applies and establishes nothing. */
type Rule = (survey: Survey, use: Sighting) => Verdict | undefined | Promise<Verdict | undefined>;

const isC = ({ mangled }: Sighting): boolean => !mangled.startsWith('_Z');
const isExported = ({ state }: Sighting): boolean => state === 'global' || state === 'weak';
const definitions = ({ sightings }: Survey, { mangled }: Sighting) =>
  sightings.filter((other) => other.mangled === mangled && isExported(other));
const isProgram = ({ sightings }: Survey, { file }: Sighting) =>
  sightings.some((other) => other.file === file && other.mangled === 'main' && isExported(other));
const wordAt = ({ scene }: Survey, { position, label }: Sighting): string => {
  const word = scene.inputs[position]?.word;
  return word?.startsWith('-l') ? word : basename(word ?? label);
};

/** What brings a definition into the link. Nothing for one that is a part of another program. */
function wayIn(survey: Survey, found: Sighting): string | undefined {
  const { scene } = survey;
  const target = found.source?.library ?? scene.libraries.find(({ file }) => file === found.file)?.target;
  if (target) return `Link ${scene.output} with the library ${target}`;
  if (isProgram(survey, found)) return undefined;
  return found.source ? scene.addSource(found.label) : `Link ${scene.output} with ${found.label}`;
}

const noMain: Rule = (survey, use) =>
  use.mangled === 'main' && definitions(survey, use).every(({ position }) => position === -1)
    ? {
        cause: 'not-defined',
        fix: `Nothing in ${survey.scene.output} defines main. Add the file that does, or do not link it as a program.`,
      }
    : undefined;

const linkOrder: Rule = (survey, use) => {
  const linked = definitions(survey, use).filter(({ position }) => position !== -1);
  const [first] = linked;
  if (!first) return undefined;
  const later = survey.sightings.findLast(
    (other) => other.mangled === use.mangled && other.state === 'undefined' && other.position > first.position,
  );
  if (!later || !linked.every(({ file, position }) => LIBRARY.test(file) && position < later.position)) return {};
  return {
    cause: 'link-order',
    fix: `Put ${wordAt(survey, first)} after ${wordAt(survey, later)} in the link. It defines the symbol, but comes before its use.`,
  };
};

const hiddenIn =
  (isLinked: boolean): Rule =>
  (survey, use) => {
    const isIt = ({ name }: Sighting) => isSameName(name.replace('(anonymous namespace)::', ''), use.name);
    const found = survey.sightings.find(
      (other) => other.state === 'local' && isIt(other) && (other.position !== -1) === isLinked,
    );
    if (!found || (!isLinked && !wayIn(survey, found))) return undefined;
    const isByVisibility =
      LIBRARY.test(found.file) && !found.file.endsWith('.a') && definitions(survey, use).length > 0;
    const how = isByVisibility
      ? 'Mark it __attribute__((visibility("default"))), or list it in the version script'
      : found.name.includes('(anonymous namespace)')
        ? 'Move it out of the anonymous namespace'
        : /\.so\b/.test(found.file)
          ? 'Remove "static" from it, or mark it __attribute__((visibility("default")))'
          : 'Remove "static" from it, or for a const add "extern"';
    return {
      cause: 'hidden',
      fix: `${found.label} defines it but does not export it. ${how}.${isLinked ? '' : ` ${wayIn(survey, found)}.`}`,
    };
  };

const notLinked: Rule = (survey, use) => {
  const all = definitions(survey, use);
  const found = all.find((other) => wayIn(survey, other));
  if (!found) return undefined;
  return { cause: 'not-linked', fix: `${wayIn(survey, found)}. It defines the symbol.` };
};

/** The other definition is of use only once it is in the link. */
const alsoLink = (survey: Survey, found: Sighting): string =>
  found.position === -1 ? ` ${wayIn(survey, found)}.` : '';
const usable = (survey: Survey): Sighting[] =>
  survey.sightings
    .filter((other) => other.state === 'global' && (other.position !== -1 || wayIn(survey, other)))
    .sort((a, b) => Number(b.position !== -1) - Number(a.position !== -1));
const isInLink = (survey: Survey, found: Sighting) =>
  survey.sightings.some((other) => other.mangled === found.mangled && other.position !== -1 && isExported(other));

const languageLinkage: Rule = (survey, use) => {
  const found = usable(survey).find(
    (other) => isC(other) !== isC(use) && splitName(other.name).path === splitName(use.name).path,
  );
  if (!found) return undefined;
  const fix = isC(use)
    ? `${found.label} defines it as C++ (${found.name}). Put extern "C" before that definition.`
    : `${found.label} defines it as C. Declare it extern "C" where C++ sees it, as with extern "C" { } around the header.`;
  return { cause: 'language-linkage', fix: fix + alsoLink(survey, found) };
};

const keyFunction: Rule = (survey, use) => {
  if (!/^_ZT[VIT]/.test(use.mangled) || use.name.includes(' std::')) return undefined;
  const { base, path } = splitName(use.name);
  // A vtable with no type information beside it was built with -fno-rtti.
  if (!survey.isWhole || definitions(survey, { ...use, mangled: use.mangled.replace(/^_ZT./, '_ZTV') }).length > 0)
    return {};
  const texts = survey.sourcesNaming(use.name).flatMap(({ file }) => {
    const text = smallTextOf(file) ?? '';
    return [
      text,
      ...[...text.matchAll(/^\s*#\s*include "(.+?)"/gm)].map(
        ([, header = '']) => smallTextOf(resolve(dirname(file), header)) ?? '',
      ),
    ];
  });
  const key = /^\w+$/.test(base) ? texts.map((text) => keyFunctionIn(text, base)).find(Boolean) : undefined;
  const which = `the first virtual function that ${path} declares without a body`;
  return {
    cause: 'missing-key-function',
    fix: `Define ${key ? `${path}::${key}, ${which}` : which}. Its vtable is emitted with that.`,
  };
};

/** Established by trying it: with the explicit instantiation, the file defines the symbol. */
const template: Rule = async (survey, use) => {
  if (!splitName(use.name).isTemplate || splitName(use.name).path.startsWith('std::')) return undefined;
  const name = use.name.replace(/\[abi:\w+\]/g, '');
  const owner = /^([\w:]+<.*?>)::~?\w+(\(|$)/.exec(name)?.[1];
  const line = owner ? `template class ${owner};` : `template ${name};`;
  const holders = survey
    .sourcesNaming(use.name)
    .filter((source) => source !== use.source && /\btemplate\b/.test(smallTextOf(source.file) ?? ''));
  for (const source of holders.slice(0, 4)) {
    if (!(await survey.definesWith(source, line, use.mangled))) continue;
    return {
      cause: 'template-not-instantiated',
      fix: `Add "${line}" to the end of ${survey.show(source.file)}, or move the definition from there to the header.`,
    };
  }
  return holders.length > 0 ? {} : undefined;
};

const signature: Rule = (survey, use) => {
  const wanted = splitName(use.name);
  const isUsed = ({ mangled }: Sighting) =>
    survey.sightings.some((other) => other.mangled === mangled && other.state === 'undefined');
  const isKin = (other: Sighting) => {
    const { path, base, parameters } = splitName(other.name);
    // A definition often lacks its class or its namespace.
    const lacksScope = wanted.path.endsWith(`::${path}`) || path.endsWith(`::${wanted.path}`);
    return (
      path === wanted.path ||
      (base === wanted.base && parameters !== '' && parameters === wanted.parameters && lacksScope)
    );
  };
  // One that something calls is an overload in its own right.
  const found = usable(survey).find(
    (other) =>
      !isC(other) &&
      !isC(use) &&
      other.mangled !== use.mangled &&
      isKin(other) &&
      !isUsed(other) &&
      isInLink(survey, other),
  );
  if (!found) return undefined;
  return {
    // A call within one file leaves no undefined symbol, so there it may be an overload in use.
    cause: found.file === use.file ? undefined : 'signature-mismatch',
    fix: `${found.label} defines ${found.name}. Make that and the declaration agree, or if both are meant, define this one too.`,
  };
};

/** These need nothing but what is built. */
export const IN_THE_LINK: Rule[] = [noMain, linkOrder, hiddenIn(true), notLinked];
export const IN_THE_PROJECT: Rule[] = [notLinked, template, signature, languageLinkage];
/** These come after the system's libraries. */
export const LAST: Rule[] = [
  keyFunction,
  hiddenIn(false),
  (survey, use) =>
    survey.isWhole && definitions(survey, use).length === 0
      ? {
          cause: 'not-defined',
          fix: 'Define it, or install and link the library that does. No object or library of the project or the system has it.',
        }
      : {},
];

export async function firstVerdict(rules: Rule[], survey: Survey, use: Sighting): Promise<Verdict | undefined> {
  for (const rule of rules) {
    const verdict = await rule(survey, use);
    if (verdict) return verdict;
  }
  return undefined;
}
