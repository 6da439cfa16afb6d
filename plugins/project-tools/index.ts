import { definePlugin } from 'ce-kit/plugin';
import { buildProject } from './build-project.ts';
import { listTests } from './list-tests.ts';
import { runTests } from './run-tests.ts';

export default definePlugin({
  name: 'project-tools',
  version: '0.2.0',
  description: 'Building a project and running its tests, with any build system that has a provider',
  tools: [buildProject, listTests, runTests],
});
