import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { toolFailure } from '../../plugin/failure.ts';
import { packagePath } from '../../settings/package.ts';
import { loadSettings } from '../../settings/settings.ts';
import { defineCommand, text, toggle } from '../command.ts';
import { EXIT, harmless, print } from '../output.ts';
import { editFile } from '../setup/edit-file.ts';
import { requireHome } from '../setup/home.ts';

export const run = defineCommand<{ dir: string; user: boolean; force: boolean }>({
  name: 'install-skill',
  description: "Install the skill that teaches an agent to use ce-kit, by default in the project's .claude/skills.",
  flags: {
    dir: text('Another folder of skills'),
    user: toggle('For all your projects, in ~/.claude/skills'),
    force: toggle('Replace a copy that differs'),
  },
  async run({ dir, user, force }, overrides) {
    const root = user ? requireHome() : (await loadSettings(overrides)).host.projectRoot;
    const path = join(dir ? resolve(dir) : join(root, '.claude', 'skills'), 'ce-kit', 'SKILL.md');
    const skill = readFileSync(packagePath('docs/skill/SKILL.md'), 'utf8');
    editFile(path, (present) => {
      if (present && present !== skill && !force)
        throw toolFailure('INVALID_INPUT', `${path} exists and differs.`, 'Give --force to replace it.');
      return skill;
    });
    print(harmless(`Installed ${path}.`));
    return EXIT.ok;
  },
});
