import { readFileSync } from 'node:fs';
import { toolFailure } from '../../plugin/failure.ts';
import { realPathOf } from '../../util/paths.ts';
import { statOf } from '../../util/signature.ts';
import { writeAtomically } from '../../util/store.ts';
import { utf16Order } from '../../util/text.ts';

/** Edits another program's settings file, keeping its link, mode and byte order mark. Says whether it changed. */
export function editFile(path: string, edit: (text: string) => string | undefined): boolean {
  const stats = statOf(path);
  const bytes = stats ? readFileSync(path) : Buffer.alloc(0);
  const whole = bytes.toString();
  if (utf16Order(bytes) || !Buffer.from(whole).equals(bytes))
    throw toolFailure('INVALID_INPUT', `${path} was left as it is: it is not UTF-8.`, 'Save it as UTF-8.');
  const mark = whole.startsWith('\ufeff') ? '\ufeff' : '';
  const edited = edit(whole.slice(mark.length));
  if (edited !== undefined) writeAtomically(realPathOf(path), mark + edited, stats?.mode);
  return edited !== undefined;
}
