import { type Context, definePlugin, provide } from 'ce-kit/plugin';
import {
  ASSEMBLY,
  DEMANGLER,
  DETECTORS,
  DIAGNOSTICS,
  HEADERS,
  LLVM,
  PROGRAMS,
  PROJECT_FINDER,
  REGISTRY,
  REVISIONS,
} from 'ce-kit/toolchain';

type Ctx = Context<unknown>;

// Each service is loaded when a call first uses it.
export default definePlugin({
  name: 'core-services',
  version: '0.2.0',
  description: 'The services that tools stand on: programs, compilers, projects, detectors and revisions',
  provides: {
    ...provide(PROGRAMS, async (ctx: Ctx) => (await import('./programs/index.ts')).programs(ctx)),
    ...provide(REGISTRY, async (ctx: Ctx) => (await import('./compilers/index.ts')).registry(ctx)),
    ...provide(PROJECT_FINDER, async (ctx: Ctx) => (await import('./projects/index.ts')).projectFinder(ctx)),
    ...provide(DETECTORS, async (ctx: Ctx) => (await import('./detectors/index.ts')).detectors(ctx)),
    ...provide(DIAGNOSTICS, async (ctx: Ctx) => (await import('./diagnostics/index.ts')).diagnostics(ctx)),
    ...provide(REVISIONS, async (ctx: Ctx) => (await import('./revisions/index.ts')).revisions(ctx)),
    ...provide(HEADERS, async (ctx: Ctx) => (await import('./headers/index.ts')).headers(ctx)),
    ...provide(ASSEMBLY, async () => (await import('./assembly/index.ts')).assembly),
    ...provide(DEMANGLER, async (ctx: Ctx) => (await import('./assembly/index.ts')).demangler(ctx)),
    ...provide(LLVM, async (ctx: Ctx) => (await import('./llvm/index.ts')).llvm(ctx)),
  },
});
