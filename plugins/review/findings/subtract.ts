import { gistOf, groupBy, type KeptFinding } from './finding.ts';
import { rate } from './rating.ts';

interface Likeness {
  /** What the two must share. Nothing, where the rule does not apply. */
  traits(finding: KeptFinding): unknown[] | undefined;
  /** Only where the old one's function has left its file. Otherwise a fault was fixed here and another made there. */
  functionGone?: boolean;
}

/** Ways in which two findings of one check and message are the same one, the surest first. */
const LIKENESSES: Likeness[] = [
  { traits: ({ file, anchor: { scope, statement, before, after } }) => [file, scope, statement, before, after] },
  { traits: ({ file, anchor: { scope, statement, before } }) => [file, scope, statement, before] },
  { traits: ({ file, anchor: { scope, statement, after } }) => [file, scope, statement, after] },
  { traits: ({ file, anchor: { scope, statement } }) => [file, scope, statement] },
  // Its function moved to another file, or was renamed.
  { traits: ({ anchor: { scope, statement } }) => [scope, statement], functionGone: true },
  { traits: ({ anchor: { statement } }) => [statement], functionGone: true },
  // It moved to another function, with the statements around it.
  { traits: ({ anchor: { statement, before, after } }) => (before && after ? [statement, before, after] : undefined) },
  // Its statement was edited where it stood.
  { traits: ({ file, anchor: { scope, before } }) => (before ? [file, scope, before] : undefined) },
  { traits: ({ file, anchor: { scope, after } }) => (after ? [file, scope, after] : undefined) },
  // A leak is reported at whatever statement follows the last use.
  { traits: (finding) => (rate(finding).kind === 'leak' ? [finding.file, finding.anchor.scope] : undefined) },
];

export interface Today {
  /** Today's path of a file of the base. */
  pathOf(oldPath: string): string;
  hasFunction(path: string, name: string): boolean;
}

/** Pairs each old finding with at most one of today's, so a second copy of an old fault is new. */
export function subtract(
  findings: KeptFinding[],
  old: KeptFinding[],
  today: Today,
): { added: KeptFinding[]; gone: KeptFinding[] } {
  const added = new Set(findings);
  const gone = new Set(old);
  const keepsFunction = ({ file, anchor }: KeptFinding) =>
    anchor.scope && today.hasFunction(today.pathOf(file), anchor.scope);
  for (const { traits, functionGone } of LIKENESSES) {
    const keyFor = (finding: KeptFinding, file: string) => {
      const shared = traits({ ...finding, file });
      return shared ? JSON.stringify([finding.analyzer, finding.check, gistOf(finding), shared]) : '';
    };
    const eligible = [...gone].filter((finding) => !functionGone || !keepsFunction(finding));
    const waiting = groupBy(eligible, (finding) => keyFor(finding, today.pathOf(finding.file)));
    waiting.delete('');
    for (const finding of added) {
      const twin = waiting.get(keyFor(finding, finding.file))?.shift();
      if (twin) {
        added.delete(finding);
        gone.delete(twin);
      }
    }
  }
  return { added: [...added], gone: [...gone] };
}
