import { basename, resolve } from 'node:path';
import type { Finding, Frame, Program } from 'ce-kit/toolchain';

/** Makes a compiler's spelling of a path absolute, and names a snippet without its scratch folder. */
export function located<Place extends Frame>(place: Place, { units: [main], inline }: Program): Place {
  if (!place.file) return place;
  const file = resolve(main.directory, place.file);
  return { ...place, file: inline && file === main.file ? basename(file) : file };
}

export function withPlainPaths(finding: Finding, program: Program): Finding {
  const plain = (frame: Frame) => (frame.file === program.units[0].file ? located(frame, program) : frame);
  const stacks = finding.stacks.map((stack) => ({ ...stack, frames: stack.frames.map(plain) }));
  return { ...located(finding, program), stacks };
}
