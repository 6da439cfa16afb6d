import { addFlags, type FamilyTraits, isGnuC, REGISTRY } from 'ce-kit/toolchain';
import { traceAccesses } from '../aliasing/trace.ts';
import { isC } from '../lab/flags.ts';
import { observe } from '../lab/outcome.ts';
import { lineAt } from '../source/code.ts';
import { withFullerAsm, withVolatileSignalFlag } from '../source/declarations.ts';
import { sourceAt, withText } from '../source/sources.ts';
import { type Assumption, type Facts, needsOptimiser } from '../verdict/facts.ts';
import { behaviourWith, type Stage } from './inquiry.ts';
import { isReached } from './reach.ts';

const MOST_EDITS = 8;

/** Flags with which a user promises more of the program than the language does. */
const PROMISES =
  /^-f(strict-(?!aliasing|overflow|flex)[\w-]+|assume-[\w-]+|merge-all-constants|allow-store-data-races|whole-program(-vtables)?|delete-dead-exceptions)$/;

function promisesWithdrawn({ suspect }: Facts): string {
  const given = suspect.program.units.flatMap(({ flags }) => flags.filter((flag) => PROMISES.test(flag)));
  return [...new Set(given)].map((flag) => flag.replace('-f', '-fno-')).join(' ');
}

/** The flags that switch off each assumption, where this compiler and program have it. */
const SWITCHES: Record<
  Assumption,
  (facts: Facts, own: FamilyTraits['withdraws'] & object) => string | false | undefined
> = {
  aliasing: (_, own) => own.aliasing?.join(' '),
  overflow: (_, own) => own.overflow?.join(' '),
  nullChecks: (_, own) => own.nullChecks?.join(' '),
  finiteLoops: (_, own) => own.finiteLoops?.join(' '),
  restrict: (facts) =>
    facts.uses.restrict && `${isC(facts.suspect.program) ? '-Drestrict= ' : ''}-D__restrict= -D__restrict__=`,
  const: (facts) => facts.uses.const && isC(facts.suspect.program) && '-Dconst=',
  loopBounds: (_, own) => own.loopBounds?.join(' '),
  lifetime: (facts, own) => !isC(facts.suspect.program) && own.lifetime?.join(' '),
  sharedConstants: (_, own) => own.sharedConstants?.join(' '),
  dynamicType: (facts, own) => facts.uses.placementNew && own.dynamicType?.join(' '),
  mathCalls: (facts) => facts.uses.mathLibrary && '-fno-builtin',
  comparisons: (facts) =>
    facts.uses.comparison &&
    ['strcmp', 'strncmp', 'strcasecmp', 'memcmp'].map((name) => `-fno-builtin-${name}`).join(' '),
  allocation: (facts) => facts.uses.allocation && '-fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc',
  ownFlags: promisesWithdrawn,
};

const trySwitches: Stage = async (inquiry) => {
  const { facts, pair, trail } = inquiry;
  if (!needsOptimiser(facts) || !isGnuC(pair.suspect)) return;
  const { withdraws = {} } = await (await inquiry.ctx.use(REGISTRY)).familyOf(pair.suspect.compiler);
  const switches = Object.entries(SWITCHES).flatMap(([name, flagsFor]) => {
    const detail = flagsFor(facts, withdraws);
    return detail ? [{ name: name as Assumption, detail }] : [];
  });
  const withOff = (chosen: typeof switches) =>
    behaviourWith(inquiry, pair.suspect, (side) =>
      addFlags(side, ...chosen.flatMap(({ detail }) => detail.split(' '))),
    );
  // If the symptom survives them all, it rests on none of these assumptions, and one build has shown it.
  const together = await withOff(switches);
  if (together !== undefined && together !== facts.reference.behaviour)
    return trail.note('assumptions', `The symptom stays with ${switches.map(({ detail }) => detail).join(' ')}.`);
  const alone = await Promise.all(switches.map((one) => withOff([one])));
  const single = switches.filter((_, index) => alone[index] === facts.reference.behaviour);
  // When only several together cure it, each stays under suspicion.
  const cures = single.length === 0 && together !== undefined ? switches : single;
  for (const { name, detail } of cures)
    facts.cures[name] = { detail: cures === single ? detail : `${detail} with other flags` };
  const named = cures.map(({ detail }) => detail).join(cures === single ? ', and by ' : ' ');
  trail.note('assumptions', named ? `Cured by ${named}.` : 'No flag that switches off an assumption cures it.');
};

const CLASH_WORDS: Record<string, string> = {
  read: 'a read as another type than was stored',
  write: 'a store that changes the type of memory',
  reuse: 'a store that changes the type of allocated memory, which is lawful',
  overlap: 'overlapping restrict pointers',
};

const checkAccesses: Stage = async ({ ctx, facts, trail }) => {
  if (!facts.cures.aliasing && !facts.cures.restrict) return;
  if (facts.uses.threads) return trail.skip('accesses', 'The access tracer cannot follow threads.');
  const trace = await traceAccesses(ctx, facts.suspect.program);
  if (!trace)
    return trail.skip(
      'accesses',
      'Checking accesses against types and restrict needs a clang 15 or newer that builds the program.',
    );
  facts.accesses = {
    clashes: trace.clashes,
    isOwnView: trace.isOwnView,
    complete: trace.behaviour === facts.reference.behaviour,
  };
  const kinds = [...new Set(trace.clashes.map(({ kind }) => kind))];
  const words = kinds.map((kind) => CLASH_WORDS[kind]).join('; ');
  trail.note(
    'accesses',
    `Tracing every access${facts.accesses.complete ? '' : ' of a run that ended otherwise'} found ${words || 'no clash of types or restrict pointers'}.`,
  );
};

/** Where the source has the hazard: edits that declare what its own text shows it should have declared. */
const DECLARATIONS = [
  { hazard: 'asm', step: 'assembly', dependence: 'asmConstraints', editsOf: withFullerAsm },
  { hazard: 'signal', step: 'signals', dependence: 'signalFlag', editsOf: withVolatileSignalFlag },
] as const;

const tryDeclarations: Stage = async (inquiry) => {
  const { ctx, facts, pair, trail } = inquiry;
  for (const { hazard, step, dependence, editsOf } of DECLARATIONS) {
    const file = facts.uses[hazard]?.file;
    if (!file || !pair.suspect.units.some((unit) => unit.file === file)) continue;
    const source = sourceAt(file);
    for (const { text, offset, added, ifReached } of editsOf(source).slice(0, MOST_EDITS)) {
      if (ifReached !== undefined && !(await isReached(inquiry, source, ifReached))) continue;
      if ((await observe(ctx, withText(ctx, pair.suspect, file, text))).behaviour !== facts.reference.behaviour)
        continue;
      facts.dependsOn[dependence] = { detail: added, location: { file, line: lineAt(source.code, offset) } };
      return trail.note(step, `Cured by adding ${added}.`);
    }
  }
};

/** Takes the optimiser's assumptions away from the suspect, and where one matters, looks for the program's breach of it. */
export const tryCures: Stage = async (inquiry) => {
  await trySwitches(inquiry);
  await checkAccesses(inquiry);
  await tryDeclarations(inquiry);
};
