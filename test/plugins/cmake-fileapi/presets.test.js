import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { call, folder, writeFiles } from '../../support/ce-kit.js';
import { needs } from '../../support/programs.js';

const macro = (name) => `$\{${name}}`;
const shared = {
  version: 4,
  configurePresets: [
    {
      name: 'base',
      hidden: true,
      generator: 'Ninja',
      binaryDir: `${macro('sourceParentDir')}/trees/${macro('presetName')}`,
      environment: { ROOT: macro('sourceDirName'), DATA: '$env{ROOT}/data', UNWANTED: 'yes' },
    },
    { name: 'second', hidden: true, environment: { ROOT: 'overruled' } },
  ],
};
const presets = {
  version: 4,
  include: ['presets/shared.json'],
  configurePresets: [
    { name: 'dev', inherits: ['base', 'second'], environment: { UNWANTED: null } },
    { name: 'elsewhere', inherits: 'base', condition: { type: 'equals', lhs: macro('hostSystemName'), rhs: 'Plan9' } },
  ],
  buildPresets: [{ name: 'just-app', configurePreset: 'dev', targets: 'app' }],
  testPresets: [
    { name: 'dev', configurePreset: 'dev' },
    { name: 'no-slow', hidden: true, filter: { exclude: { label: 'slow' } } },
    {
      name: 'quick',
      inherits: 'no-slow',
      configurePreset: 'dev',
      environment: { ROOT: 'other' },
      filter: { include: { name: 'data|slow' } },
    },
    { name: 'elsewhere', configurePreset: 'elsewhere' },
  ],
};

describe('presets', () => {
  const top = folder({
    'p/CMakePresets.json': JSON.stringify(presets),
    'p/presets/shared.json': JSON.stringify(shared),
    'p/CMakeLists.txt': `cmake_minimum_required(VERSION 3.23)
project(p C)
enable_testing()
add_executable(app app.c)
add_executable(spare app.c)
add_test(NAME data COMMAND app)
add_test(NAME slow COMMAND app)
add_test(NAME third COMMAND app)
set_tests_properties(slow PROPERTIES LABELS slow)
`,
    'p/app.c': `#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) { const char *data = getenv("DATA"); return !data || getenv("UNWANTED") || (puts(data), strcmp(data, "p/data")); }
`,
  });
  const cwd = join(top, 'p');
  const withCMake = needs('cmake', 'ninja', 'cc');

  withCMake("a build preset builds its targets in its configure preset's folder, which queries then find", async () => {
    const { result } = await call('build_project', { buildPreset: 'just-app' }, { cwd });
    expect(result.buildDir).toBe(join(top, 'trees/dev'));
    expect(['app', 'spare'].map((name) => existsSync(join(result.buildDir, name)))).toEqual([true, false]);
    expect(existsSync(join(cwd, 'build'))).toBe(false);
    expect((await call('list_targets', {}, { cwd })).result.total).toBe(2);
  });

  withCMake("with no preset named, tests get the environment of the folder's own, and all of them run", async () => {
    const record = await call('run_tests', {}, { cwd });
    expect(record.result.counts).toMatchObject({ passed: 3, failed: 0 });
    expect(record.limitations.join()).toMatch(/from the preset dev/);
  });

  withCMake('a test preset brings its inherited filters and its own variables', async () => {
    const listed = await call('list_tests', { testPreset: 'quick' }, { cwd });
    expect(listed.result.tests.map(({ name }) => name)).toEqual(['data']);
    const { result } = await call('run_tests', { testPreset: 'quick' }, { cwd });
    expect(result.tests).toMatchObject([
      { name: 'data', outcome: 'failed', output: expect.stringContaining('other/data') },
    ]);
  });

  withCMake('a preset that is switched off is refused, and a broken file stops only calls that name one', async () => {
    expect((await call('run_tests', { testPreset: 'elsewhere' }, { cwd })).error.fix).toMatch(/dev, quick/);
    writeFiles(cwd, { 'CMakeUserPresets.json': '{' });
    expect((await call('list_tests', { testPreset: 'dev' }, { cwd })).error.message).toMatch(/CMakeUserPresets/);
    expect((await call('list_targets', { buildDir: '../trees/dev' }, { cwd })).status).toBe('ok');
  });
});
