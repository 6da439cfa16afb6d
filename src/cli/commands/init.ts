import { join, resolve } from 'node:path';
import { toolFailure } from '../../plugin/failure.ts';
import { didYouMean } from '../../plugin/suggest.ts';
import { packagePath } from '../../settings/package.ts';
import { loadSettings } from '../../settings/settings.ts';
import { writeAtomically } from '../../util/store.ts';
import { defineCommand, text, toggle } from '../command.ts';
import { EXIT, harmless, print } from '../output.ts';
import { CLIENTS } from '../setup/clients.ts';
import { editFile } from '../setup/edit-file.ts';
import { writePluginPackage } from '../setup/new-plugin.ts';

const NAMES = Object.keys(CLIENTS);
const starterConfig = (
  preset: string,
) => `# ce-kit's settings for this project. Keys that name programs, outside plugins or URLs wait for "ce-kit trust".
extends: ${preset} # all, compiler, project or none
# plugins:
#   cmake-fileapi: { buildDirs: [build] }
`;

export const run = defineCommand<{ client: string[]; print: boolean; plugin: boolean; folder: string }>({
  name: 'init',
  description:
    "Write a starter .ce-kitrc and print the set-up for each MCP client. With --client, add ce-kit to that client's file instead, keeping all else in it.",
  flags: {
    client: { type: 'array', items: { type: 'string', enum: NAMES }, description: 'The clients to set up' },
    print: toggle('Write nothing'),
    plugin: toggle('Start a plugin package in FOLDER'),
    folder: text('With --plugin: where (default: here)'),
  },
  positional: ['folder'],
  async run({ client, print: onlyPrint, plugin, folder }, overrides) {
    if (plugin) {
      writePluginPackage(resolve(folder ?? '.'));
      print(harmless(`Wrote a plugin package in ${resolve(folder ?? '.')}. There, run: npm install && npm test`));
      return EXIT.ok;
    }
    const unknown = folder ?? client?.find((name) => !NAMES.includes(name));
    if (unknown)
      throw toolFailure(
        'INVALID_INPUT',
        `"${unknown}" is not understood.`,
        `${didYouMean(unknown, NAMES)}Use --plugin FOLDER, or --client with: ${NAMES.join(', ')}.`,
      );

    const { host, env, project } = await loadSettings(overrides);
    const projectConfig = project.config;
    if (!client && !onlyPrint) {
      const path = projectConfig?.path ?? join(host.projectRoot, '.ce-kitrc');
      if (!projectConfig) writeAtomically(path, starterConfig(overrides.preset ?? 'all'));
      print(
        harmless(
          `${projectConfig ? 'Kept' : 'Wrote'} ${path}. "ce-kit init --client NAME" adds one of these to its file:\n\n`,
        ),
      );
    }
    // Full paths, because a desktop client does not start its servers with the shell's PATH.
    const server = {
      command: process.execPath,
      args: [packagePath('dist/ce-kit.js'), 'mcp', ...(overrides.preset ? ['--preset', overrides.preset] : [])],
    };
    for (const [name, { path: pathOf, add }] of Object.entries(CLIENTS).filter(
      ([key]) => client?.includes(key) ?? true,
    )) {
      const path = pathOf(host.projectRoot, env);
      if (onlyPrint || !client) print(harmless(`${name}: ${path}\n${add('', server, path)}\n`));
      else
        print(
          harmless(
            editFile(path, (before) => add(before, server, path))
              ? `Added ce-kit to ${path}.`
              : `${path} has ce-kit already, and was left as it is.`,
          ),
        );
    }
    return EXIT.ok;
  },
});
