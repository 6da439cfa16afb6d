import type { Context } from 'ce-kit/plugin';
import type { CompilerRegistry } from 'ce-kit/toolchain';
import { bindFirst } from '../../../src/util/bind.ts';
import { discoverCc, identifyCc } from './cc-drivers.ts';
import { familyOf, installedCompilers, nativeByLineage } from './families.ts';
import { findCompiler, selectCompiler } from './registry.ts';
import { proveCFamily } from './self-test.ts';

export const registry = (ctx: Context<unknown>): CompilerRegistry =>
  bindFirst(ctx, {
    installed: installedCompilers,
    select: selectCompiler,
    find: findCompiler,
    nativeByLineage,
    familyOf,
    discoverCc,
    identifyCc,
    proveCFamily,
  });
