import { z } from 'zod';
import { timeoutArgument } from '../plugin/timeout.ts';
import { languageSchema } from './language.ts';

const text = (description: string) => z.string().optional().describe(description);
const list = (description: string) => z.array(z.string()).max(10_000).optional().describe(description);

export const projectArguments = {
  projectDir: text("The project's top folder"),
  buildDir: text('Build folder: a path relative to the working folder, or a unique end of one'),
  configuration: text('Debug, Release and so on'),
};

/** How every tool is told which source to compile. */
export const sourceArguments = {
  file: text('A source file, or evidence:ID/VIEW. In a project it gets its own compile command'),
  source: text('Or the text itself, with language'),
  language: languageSchema.optional(),
  compiler: text('Id, path or loose name: gcc, clang 19'),
  options: text('Compiler flags as typed in a shell'),
  flags: list('The same as a list'),
  ...projectArguments,
  target: text("A project's target"),
  compileCommand: text('Or a command line from a build log'),
  ...timeoutArgument,
};

/** For tools that also link and run it. */
export const programArguments = {
  ...sourceArguments,
  extraFiles: list('More sources to link'),
  test: text("A project's test, with its folder, environment and pass rule"),
  args: list("The program's arguments"),
  stdin: text('Its standard input'),
  env: z.record(z.string(), z.string()).optional().describe('Its environment variables'),
  cwd: text('The folder it runs in'),
  writable: list('Folders it may write to for real'),
  runTimeoutS: z.number().positive().optional().describe('Bounds one run of the program'),
};

export type ProgramInput = z.output<z.ZodObject<typeof programArguments>>;

/** Just the program's own arguments, to hand on to another tool. The outer call's deadline carries over by itself. */
export function programPart(input: ProgramInput): ProgramInput {
  return Object.fromEntries(Object.entries(input).filter(([name]) => name in programArguments && name !== 'timeoutS'));
}

/** How a tool that compares a suspect build with a good one is told the good side. */
export const referenceArguments = {
  referenceOptions: z.string().optional().describe('Flags of the good build. Default: the same at -O0'),
  referenceCompiler: z.string().optional(),
  referenceBuildDir: z.string().optional(),
  referenceConfiguration: z.string().optional(),
};

export const suspectFileArgument = {
  suspectFile: z.string().optional().describe('Of many files, build only this one the suspect way'),
};

export type PairInput = ProgramInput & z.output<z.ZodObject<typeof referenceArguments & typeof suspectFileArgument>>;
