import { isAbsolute, resolve } from 'node:path';
import type { Context } from 'ce-kit/plugin';
import { isFile } from '../../../src/util/signature.ts';
import { type Test, workingDirectoryOf } from './test.ts';

export function programOf(ctx: Context<unknown>, test: Test): string | undefined {
  const [name = ''] = test.command;
  const path = resolve(workingDirectoryOf(test), name);
  if (isFile(path)) return path;
  return isAbsolute(name) ? undefined : ctx.scanPrograms(new RegExp(`^${name.replace(/\W/g, '\\$&')}$`))[0];
}
