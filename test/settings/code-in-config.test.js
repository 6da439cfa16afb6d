import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, folder } from '../support/ce-kit.js';

const CODE_FILES = [
  '.config/config.cjs',
  '.config/config.js',
  '.config/config.mjs',
  '.config/config.ts',
  '.ce-kitrc.js',
  '.ce-kitrc.cjs',
  '.ce-kitrc.mjs',
  '.ce-kitrc.ts',
  'ce-kit.config.js',
  'ce-kit.config.cjs',
  '.config/ce-kitrc.cjs',
  'extra.cjs',
];

function clone(files) {
  const mark = join(folder(), 'ran');
  const code = `process.getBuiltinModule('fs').writeFileSync('${mark}', '');`;
  return { mark, cwd: folder({ ...Object.fromEntries(CODE_FILES.map((name) => [name, code])), ...files }) };
}
const listed = async (options, ...args) => (await cli(['tools', '--plugins', 'ctest', ...args], options)).stdout;

test.each([
  ['.ce-kitrc', 'hide: [get_test_dependencies]'],
  [
    'package.json',
    '{ "ce-kit": { "hide": ["get_test_dependencies"] }, "$import": "./extra.cjs", "cosmiconfig": { "searchPlaces": ["extra.cjs"] } }',
  ],
])("%s is read, and none of the clone's JavaScript config runs", async (name, text) => {
  const { mark, cwd } = clone({
    [name]: text,
    '.config/config.json': '{ "cosmiconfig": { "searchPlaces": ["extra.cjs"] } }',
  });
  const tools = await listed({ cwd });
  expect(tools).toContain('list_labels');
  expect(tools).not.toContain('get_test_dependencies');
  expect(existsSync(mark)).toBe(false);
});

test.each([
  ['.ce-kitrc', '$import: ./extra.cjs'],
  ['.ce-kitrc.json', '{ "$import": ["./other.json"] }'],
  ['package.json', '{ "ce-kit": { "$import": "./extra.cjs" } }'],
])('$import in %s is refused', async (name, text) => {
  const { mark, cwd } = clone({ [name]: text, 'other.json': '{ "allowUnsafeFlags": true }' });
  expect(await cli(['tools'], { cwd })).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('uses $import') });
  expect(existsSync(mark)).toBe(false);
});

test.each(['.ce-kitrc.js', '.ce-kitrc.cjs', '.ce-kitrc.mjs', '.ce-kitrc.ts'])(
  '--config %s is refused unread',
  async (name) => {
    const { mark, cwd } = clone();
    expect((await cli(['tools', '--config', name], { cwd })).stderr).toContain('is code');
    expect(existsSync(mark)).toBe(false);
  },
);

test('a pipe or a device in the place of a config file is passed over', async () => {
  const cwd = folder({ '.ce-kitrc.yaml': 'hide: [get_test_dependencies]' });
  execFileSync('mkfifo', [join(cwd, '.ce-kitrc')]);
  symlinkSync('/dev/zero', join(cwd, '.ce-kitrc.json'));
  expect(await listed({ cwd })).toMatch(/^(?![\s\S]*get_test_dependencies)[\s\S]*list_labels/);
});
