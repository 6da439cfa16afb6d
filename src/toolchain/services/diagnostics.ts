import type { Slot } from '../../plugin/context.ts';
import type { Project, ProjectBuild, Variant } from '../build-system.ts';
import type { Diagnostic } from '../diagnostic.ts';
import type { Program } from '../program.ts';
import type { Build } from './programs.ts';

/** Completes a build's diagnostics: the text of each `origin`, and a link error's `cause` and `fix`. Errors come first. */
export interface Diagnostics {
  ofProgram(program: Program, build: Build): Promise<Diagnostic[]>;
  ofProject(project: Project | Variant, build: ProjectBuild): Promise<Diagnostic[]>;
}

export const DIAGNOSTICS: Slot<Diagnostics> = { name: 'diagnostics' };
