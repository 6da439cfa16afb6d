import { basename, isAbsolute, resolve } from 'node:path';
import type { Model, Target } from '../cmake-fileapi/model/model.ts';
import { listOf, type Test, unbuiltTargetOf, workingDirectoryOf } from './suite/test.ts';

/** All that might be a path in a test's command or environment, as in -DPROGRAM=/a/b. */
export function pathsNamedBy(test: Test): string[] {
  const words = [...test.command, ...listOf(test, 'ENVIRONMENT'), ...listOf(test, 'REQUIRED_FILES')];
  const pieces = words
    .flatMap((word) => [word, ...word.split(/[=;]/)])
    .filter((piece) => piece && !piece.startsWith('-'));
  return [...new Set(pieces)].map((piece) => resolve(workingDirectoryOf(test), piece));
}

/** The project's targets that a test names. Nothing if it names none and may yet use any, as a script may. */
export function targetsOfTest(model: Model, test: Test): Target[] | undefined {
  const [program = '', mode, action = ''] = test.command;
  const named = isAbsolute(program) ? undefined : model.findTarget(unbuiltTargetOf(test) ?? program);
  const targets = [...new Set([named ?? [], ...pathsNamedBy(test).map((path) => model.making(path) ?? [])].flat())];
  const runsNothing = /^cmake(\.exe)?$/.test(basename(program)) && mode === '-E' && !/^(env|chdir|time)$/.test(action);
  return targets.length > 0 || runsNothing ? targets : undefined;
}
