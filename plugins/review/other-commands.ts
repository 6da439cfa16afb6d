import { type Context, isFailure } from 'ce-kit/plugin';
import { type Compiler, PROGRAMS, PROJECT_FINDER, type Program, type ProgramInput } from 'ce-kit/toolchain';
import { withoutSilencers } from './analyzers/flags.ts';
import type { Command } from './lines/reach.ts';

/** The commands by which a project builds the program's file, beside its own. Those that cannot be used are left out. */
export async function otherCommands(
  ctx: Context<unknown>,
  { project, units: [own], compiler: chosen }: Program,
  input: ProgramInput,
): Promise<Command[]> {
  if (!project) return [];
  const [finder, programs] = await Promise.all([ctx.use(PROJECT_FINDER), ctx.use(PROGRAMS)]);
  const orNothing = (error: unknown): [] => {
    if (!isFailure(error) || ctx.signal.aborted) throw error;
    return [];
  };
  const folders = [ctx.host.projectRoot, project.buildDir, project.sourceDir ?? project.buildDir];
  const compilations = await finder
    .open({ buildDir: project.buildDir, projectDir: project.sourceDir, configuration: input.configuration })
    .then((opened) => opened.commands(own.file))
    .catch(orNothing);
  const commands = compilations
    .filter(({ configuration }) => !input.configuration || configuration === project.configuration)
    .map(async ({ command }): Promise<Command[]> => {
      const { driver, unit } = programs.readCommand(command);
      const flags = [...unit.flags, ...programs.userFlags(input)];
      if (flags.join('\0') === own.flags.join('\0')) return [];
      const compiler: Compiler = input.compiler ? chosen : await programs.compilerOfCommand(driver, folders);
      programs.checkUnit({ ...unit, flags });
      return [{ compiler, unit: { ...unit, flags: withoutSilencers(flags) } }];
    });
  return (await Promise.all(commands.map((command) => command.catch(orNothing)))).flat();
}
