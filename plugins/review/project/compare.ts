import { join } from 'node:path';
import { HEADERS } from 'ce-kit/toolchain';
import { distinct, type KeptFinding, placeKeyOf } from '../findings/finding.ts';
import { mergeFindings, type Reported } from '../findings/merge.ts';
import { openSources } from '../findings/source-text.ts';
import { subtract } from '../findings/subtract.ts';
import type { Gap } from '../report.ts';
import type { Affected, Impact } from './affected.ts';
import type { Change } from './change.ts';
import type { Results } from './examiner.ts';
import { projectFoldersOf } from './job.ts';
import type { Source } from './sources.ts';
import { findingsIn, type Survey, type Task } from './survey.ts';

/** How many untouched sources are asked whether a finding in a header is old. */
const MAX_WITNESSES = 6;

/** What one source gives to each side of the subtraction. */
interface Sides {
  today: KeptFinding[];
  old: KeptFinding[];
  /** Old findings that today's analysis was in no position to see again. */
  unseen: KeptFinding[];
  /** Today's findings in unchanged files, with no baseline to say whether the change caused them. */
  undated: KeptFinding[];
  noBaseline: Gap[];
}

export interface Comparison {
  added: Reported[];
  fixed: Reported[];
  /** How many of today's findings were there before. */
  existing: number;
  /** Findings in unchanged files that may be new or old. */
  undated: Reported[];
  noBaseline: Gap[];
}

async function sidesOf(
  survey: Survey,
  { source, basePath, deleted, isCosmetic }: Affected,
  task: Task,
  changes: Change,
  probed: Set<string>,
): Promise<Sides> {
  const none: Results = new Map();
  const changed = changes.files.some(({ path }) => path === source.path);
  const [today, base] = await Promise.all([
    deleted ? none : survey.today(source, task, { changed, isCosmetic }),
    basePath && !('refusal' in task) ? survey.examiner.atBase(task[0], basePath, changes, probed) : none,
  ]);
  const sides: Sides = { today: [], old: [], unseen: [], undated: [], noBaseline: [] };
  if (deleted) return { ...sides, old: 'refusal' in base ? [] : findingsIn(base) };

  const isChanged = ({ file }: KeptFinding) => changes.files.some(({ path }) => path === file);
  for (const [analyzer, { findings, incomplete }] of today) {
    const before = 'refusal' in base ? { findings: [], incomplete: base.refusal } : base.get(analyzer);
    if (before?.incomplete) {
      sides.noBaseline.push({ file: source.path, analyzer, reason: before.incomplete });
      sides.today.push(...findings.filter(isChanged));
      if (!isCosmetic) sides.undated.push(...findings.filter((finding) => !isChanged(finding)));
      continue;
    }
    sides.today.push(...findings);
    sides.old.push(...(before?.findings ?? []));
    if (incomplete) sides.unseen.push(...(before?.findings ?? []));
  }
  return sides;
}

/**
 * A source that newly includes an old header, or stops including it, seems to add or fix that header's findings.
 * An untouched source is the same on both sides, so whatever it shows too was there and still is.
 */
async function shownByUntouched(survey: Survey, untouched: Source[], doubtful: KeptFinding[]): Promise<Set<string>> {
  const { ctx, project } = survey;
  const shown = new Set<string>();
  const search = { projectFolders: projectFoldersOf(project, ctx), anyBranch: true };
  const headers = await ctx.use(HEADERS);
  for (const file of new Set(doubtful.map((finding) => finding.file))) {
    const isSettled = () => doubtful.every((finding) => finding.file !== file || shown.has(placeKeyOf(finding)));
    const includers = await headers.includersOf(untouched, [join(project.root, file)], search);
    const witnesses = [...untouched.filter(({ path }) => path === file), ...includers.map(({ command }) => command)];
    for (const source of witnesses.slice(0, MAX_WITNESSES)) {
      if (isSettled()) break;
      const [task] = await survey.tasksFor(source);
      if (!task || 'refusal' in task) continue;
      const results = await survey.examiner.today(task[0], source.path);
      for (const finding of findingsIn(results)) shown.add(placeKeyOf(finding));
    }
    if (!isSettled() && witnesses.length > MAX_WITNESSES)
      ctx.noteLimitation(
        `${file} is unchanged, and its findings were compared with those of ${MAX_WITNESSES} of its ${witnesses.length} other includers.`,
      );
  }
  return shown;
}

export async function compareWithBase(
  survey: Survey,
  { affected, untouched, probed }: Impact,
  changes: Change,
): Promise<Comparison> {
  const bySource = await survey.each(affected, async (one) => {
    const tasks = await survey.tasksFor(one.source);
    return Promise.all(tasks.map((task) => sidesOf(survey, one, task, changes, probed)));
  });
  const sides = bySource.flat();
  const today = distinct(sides.flatMap((side) => side.today));
  const old = distinct(sides.flatMap((side) => side.old));
  const renamed = new Map(changes.files.flatMap(({ path, oldPath }) => (oldPath ? [[oldPath, path] as const] : [])));
  const sources = openSources();
  const { added, gone } = subtract(today, old, {
    pathOf: (path) => renamed.get(path) ?? path,
    hasFunction: (path, name) =>
      sources(join(survey.project.root, path)).statements.some(({ scope }) => scope === name),
  });

  const altered = new Set([
    ...changes.files.map(({ path }) => path),
    ...renamed.keys(),
    ...affected.map(({ source }) => source.path),
  ]);
  const dated = new Set(today.map(placeKeyOf));
  const undated = distinct(sides.flatMap((side) => side.undated)).filter((finding) => !dated.has(placeKeyOf(finding)));
  const shown = await shownByUntouched(
    survey,
    untouched,
    [...added, ...gone, ...undated].filter(({ file }) => !altered.has(file)),
  );
  const unseen = new Set(sides.flatMap((side) => side.unseen).map(placeKeyOf));
  const isReal = (finding: KeptFinding) => !shown.has(placeKeyOf(finding));
  const fresh = new Set(added.filter(isReal));
  return {
    added: mergeFindings([...fresh], today),
    fixed: mergeFindings(
      gone.filter((finding) => isReal(finding) && !unseen.has(placeKeyOf(finding))),
      old,
    ),
    existing: mergeFindings(today.filter((finding) => !fresh.has(finding))).length,
    undated: mergeFindings(undated.filter(isReal)),
    noBaseline: sides.flatMap((side) => side.noBaseline),
  };
}
