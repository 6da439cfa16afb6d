import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const FIXTURES = fileURLToPath(new URL('fixtures', import.meta.url));
export const REVIEW = { against: 'HEAD', compiler: 'steady', analyzers: ['todo'] };

/** The repository that the stored files are about, with one uncommitted edit. Its commit has the same id everywhere. */
export function makeProject(root) {
  cpSync(join(FIXTURES, 'project'), root, { recursive: true });
  const facts = { NAME: 'ce-kit', EMAIL: 'ce-kit@example.invalid', DATE: '2026-01-01T00:00:00Z' };
  const signed = ['AUTHOR', 'COMMITTER'].flatMap((role) =>
    Object.entries(facts).map(([key, value]) => [`GIT_${role}_${key}`, value]),
  );
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', ...Object.fromEntries(signed) };
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'Start'],
  ])
    execFileSync('git', args, { cwd: root, env });
  appendFileSync(join(root, 'a.c'), 'int TODO_too;\n');
  return root;
}
