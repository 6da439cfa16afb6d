import type { Context } from 'ce-kit/plugin';
import { type Diagnostic, isLibraryFile } from 'ce-kit/toolchain';
import { firstVerdict, IN_THE_LINK, IN_THE_PROJECT, LAST, type Verdict } from './link-causes.ts';
import { isSameName, splitName } from './names.ts';
import type { Scene } from './scene.ts';
import { type Sighting, Survey } from './survey.ts';
import { systemLibrariesFor } from './symbols.ts';

/** Past this many, the rest nearly always share a cause with one of the first. */
const MOST_SYMBOLS = 20;

/** A C++ caller of a C library's function asks for a mangled name that the library does not have. */
const plainNameOf = ({ mangled, name }: Sighting): string[] => {
  const { path } = splitName(name);
  return mangled.startsWith('_Z') && /^\w+$/.test(path) && !/^_ZT/.test(mangled) ? [path] : [];
};

function fromSystem(use: Sighting, libraries: Record<string, string>): Verdict | undefined {
  const libraryOf = (symbol: string) => (Object.hasOwn(libraries, symbol) ? libraries[symbol] : undefined);
  const library = libraryOf(use.mangled);
  // The C library is in every link, so something else is amiss.
  if (library === 'c') return {};
  const orDriver = library?.includes('c++') ? ' Or link with the C++ driver.' : '';
  if (library)
    return {
      cause: 'not-linked',
      fix: `Add -l${library} to the end of the link. The system's lib${library} defines it.${orDriver}`,
    };
  // That may be a chance likeness of names, so nothing is claimed.
  return plainNameOf(use).some(libraryOf) ? {} : undefined;
}

async function twice(survey: Survey, diagnostic: Diagnostic): Promise<Diagnostic> {
  const found = survey.sightings.filter(
    ({ name, state, position }) => state === 'global' && position !== -1 && isSameName(name, diagnostic.symbol ?? ''),
  );
  const [first, second] = await Promise.all(found.slice(0, 2).map((sighting) => survey.lineOf(sighting)));
  if (!first || !second) return diagnostic;
  const [a, b] = [first, second].map(({ file, line }) => `${survey.show(file)}:${line}`);
  const fix =
    a === b
      ? `Several files include its definition at ${a}. Make it inline or static, or leave a declaration there and define it in one file.`
      : `It is defined at ${a} and at ${b}. Remove one, or make one static.`;
  return { ...diagnostic, origin: second, fix };
}

async function explainScene(
  ctx: Context<unknown>,
  scene: Scene,
  open: Diagnostic[],
): Promise<Map<Diagnostic, Diagnostic>> {
  const survey = new Survey(
    ctx,
    scene,
    open.map(({ symbol }) => symbol as string),
  );
  await survey.readBuilt();
  const explained = new Map<Diagnostic, Diagnostic>();
  const uses = new Map<Diagnostic, Sighting>();
  for (const diagnostic of open) {
    const isUse = ({ name, mangled, state, position }: Sighting) =>
      state === 'undefined' &&
      position !== -1 &&
      [name, mangled].some((known) => isSameName(known, diagnostic.symbol as string));
    // The start-up code that calls main is no input of the user's.
    const start =
      diagnostic.symbol === 'main' &&
      ({ file: '', label: '', mangled: 'main', name: 'main', state: 'undefined', position: 0 } as const);
    const use = survey.sightings.find(isUse) ?? start;
    if (diagnostic.cause) explained.set(diagnostic, await twice(survey, diagnostic));
    else if (use) uses.set(diagnostic, use);
  }

  const verdicts = new Map<Sighting, Verdict>();
  const left = () => [...uses.values()].filter((use) => !verdicts.has(use));
  const judge = async (decide: (use: Sighting) => Promise<Verdict | undefined> | Verdict | undefined) => {
    for (const use of left()) {
      const verdict = await decide(use);
      if (verdict) verdicts.set(use, verdict);
    }
  };
  await judge((use) => firstVerdict(IN_THE_LINK, survey, use));
  await survey.readUnbuilt(left().map(({ name }) => name));
  await judge((use) => firstVerdict(IN_THE_PROJECT, survey, use));
  const wanted = left().flatMap((use) => [use.mangled, ...plainNameOf(use)]);
  const libraries = wanted.length > 0 ? await systemLibrariesFor(ctx, scene.systemFolders, wanted) : {};
  await judge((use) => fromSystem(use, libraries));
  await judge((use) => firstVerdict(LAST, survey, use));

  for (const [diagnostic, use] of uses) {
    // A use inside a library is placed by the object that went into it.
    const inSource = [use, ...survey.sightings].find(
      ({ source, mangled, state }) => source && mangled === use.mangled && state === 'undefined',
    );
    const place = diagnostic.origin ?? (inSource && (await survey.lineOf(inSource)));
    const origin = place && !isLibraryFile(place.file) ? place : undefined;
    explained.set(diagnostic, { ...diagnostic, origin, ...verdicts.get(use) });
  }
  return explained;
}

/** Gives each link error the cause that a look into the objects and libraries establishes. */
export async function explainLinks(
  ctx: Context<unknown>,
  diagnostics: Diagnostic[],
  scenes: Scene[],
): Promise<Diagnostic[]> {
  let all = diagnostics;
  let open = diagnostics.filter(({ symbol }) => symbol).slice(0, MOST_SYMBOLS);
  for (const scene of scenes) {
    if (open.length === 0) break;
    const explained = await explainScene(ctx, scene, open);
    all = all.map((diagnostic) => explained.get(diagnostic) ?? diagnostic);
    open = open.filter((diagnostic) => !explained.has(diagnostic));
  }
  return all;
}
