import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { call, connect, folder, ROOT, writeFiles } from '../../support/ce-kit.js';
import { cmakeProject, configure, preamble } from '../../support/cmake.js';
import { besideBuiltIns, installedPlugin, pluginFile } from '../../support/plugins.js';
import { needs } from '../../support/programs.js';

const OVERFLOW = '#include <stdlib.h>\nint main(void) { char *p = malloc(4);\np[4] = 1; return 0; }\n';
const BEHIND_A_FLAG = '#ifdef DEEP\nint f(int a) { return a / 0; }\n#endif\nint main(void) { return 0; }\n';
const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid', ...args], { cwd, encoding: 'utf8' });

function commit(root, files = {}) {
  writeFiles(root, { '.gitignore': 'build\n', ...files });
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'change'],
  ])
    git(root, ...args);
  return root;
}

needs('gcc')("the guide's build system gets every project tool by being one plugin", async () => {
  const cwd = folder({
    'programs.txt': 'fine fine.c\nspill spill.c\n',
    'fine.c': 'int main(void) { return 0; }\n',
    'spill.c': OVERFLOW,
  });
  const plugin = installedPlugin(readFileSync(join(ROOT, 'docs/examples/one-liners.mjs'), 'utf8'));
  const { finish } = await connect({ cwd, args: besideBuiltIns(plugin) });
  expect((await finish('build_project')).result).toMatchObject({ success: true, buildDir: join(cwd, 'build') });
  expect((await finish('list_tests')).result.tests.map(({ name }) => name)).toEqual(['fine', 'spill']);
  expect((await finish('run_tests')).result.counts.passed).toBe(2);
  expect((await finish('sanitize')).result.findings).toMatchObject([
    { kind: 'heap-buffer-overflow', line: 3, test: 'spill' },
  ]);
});

needs('gcc', 'git')(
  'a provider with only resolve is asked for a target by sanitize, and for flags by audit',
  async () => {
    const cwd = commit(folder(), { 'app.c': OVERFLOW, 'lib.c': BEHIND_A_FLAG });
    const resolve = `({ file = '${cwd}/app.c' }) => ({ commands: [{ file, directory: '${cwd}', argv: ['gcc', '-DDEEP'] }], linkFlags: [], project: { buildDir: '${cwd}' } })`;
    const args = besideBuiltIns(
      installedPlugin(pluginFile('old', `provides: { projects: () => ({ resolve: ${resolve} }) }`)),
    );
    expect((await call('sanitize', { target: 'app' }, { cwd, args })).result.findings[0].kind).toBe(
      'heap-buffer-overflow',
    );
    const { result } = await call('audit', { analyzers: ['warnings'] }, { cwd, args });
    expect(result.index).toContainEqual(expect.objectContaining({ file: 'lib.c', line: 2 }));
  },
);

needs('cmake', 'ninja', 'git').each([
  [
    'config names, far from the sources',
    { name: '../far/away' },
    'plugins: { cmake-fileapi: { buildDirs: [../far/away] } }',
  ],
  ['has a File API reply and no compile database', { database: false }, ''],
])('audit takes its flags from a build folder that %s', async (_, options, config) => {
  const files = {
    'CMakeLists.txt': `${preamble()}add_executable(app a.c)\ntarget_compile_definitions(app PRIVATE DEEP)\n`,
    'a.c': BEHIND_A_FLAG,
  };
  const { root } = await cmakeProject(files, options);
  const { result } = await call('audit', { analyzers: ['warnings'] }, { cwd: commit(root, { '.ce-kitrc': config }) });
  expect(result).toMatchObject({ index: [{ file: 'a.c', line: 2 }], withoutCommand: [] });
});

needs(
  'cmake',
  'ninja',
  'git',
)("with CMake's plugins switched off, sanitize and audit still read the project, and compile does not", async () => {
  const lists = `${preamble()}add_executable(app a.c)\ntarget_compile_definitions(app PRIVATE main=main)\nadd_test(NAME t COMMAND app)\n`;
  const { root } = await cmakeProject({ 'CMakeLists.txt': lists, 'a.c': OVERFLOW });
  const cwd = commit(root, { '.ce-kitrc': 'plugins: [gcc, sanitizers, review, compiler-explorer]' });
  expect((await call('sanitize', {}, { cwd })).result.findings[0].test).toBe('t');
  expect((await call('audit', { analyzers: ['warnings'] }, { cwd })).result.database).toMatch(/build.compile_commands/);
  expect((await call('compile', { file: 'a.c' }, { cwd })).commands.flatMap(({ argv }) => argv)).not.toContain(
    '-Dmain=main',
  );
});

needs('cmake', 'ninja')('configuration chooses among build folders, and projectDir among projects', async () => {
  const { root } = await cmakeProject({
    'CMakeLists.txt': `${preamble()}add_executable(app a.c)\n`,
    'a.c': BEHIND_A_FLAG,
  });
  const debug = await configure(root, { name: 'build-debug', buildType: 'Debug' });
  expect((await call('build_project', { projectDir: root })).error.message).toContain('several build folders');
  expect((await call('build_project', { projectDir: root, configuration: 'debug' })).result.buildDir).toBe(debug);
  expect((await call('list_targets', { projectDir: root, buildDir: 'build-debug' })).result.total).toBe(1);
});

const AT_REVISION = `import { PROJECT_FINDER } from 'ce-kit/toolchain';\n${pluginFile(
  'variants',
  `tools: [{ name: 'build_variant', description: 'x', inputSchema: { type: 'object' }, async run(recipe, ctx) {
    const project = await (await ctx.use(PROJECT_FINDER)).open({});
    const { failedStep, diagnostics, logs } = await (await project.variant({ label: 'trial', ...recipe })).build();
    return { summary: logs.build, result: { failedStep, said: diagnostics.map(({ message }) => message).filter((text) => /age/.test(text)) } };
  } }]`,
)}`;

needs('cmake', 'ninja', 'git').each(['CMake', 'a compile database'])(
  '%s gives a variant with more flags, at any revision',
  async (system) => {
    const aged = (age) => `#ifdef ADDED\n#warning age ${age}\n#endif\nint main(void) { return 0; }\n`;
    const files = {
      'CMakeLists.txt': `${preamble()}add_executable(app a.c same.c)\n`,
      'a.c': aged(1),
      'same.c': 'int same;\n',
    };
    const cwd = system === 'CMake' ? (await cmakeProject(files)).root : folder(files);
    if (system !== 'CMake')
      writeFiles(cwd, {
        'build/compile_commands.json': JSON.stringify([{ directory: cwd, file: 'a.c', command: 'gcc -c a.c' }]),
      });
    commit(commit(cwd), { 'a.c': aged(2) });
    writeFiles(cwd, { 'a.c': aged(3) });
    const status = git(cwd, 'status', '--short');
    const { finish } = await connect({ cwd, args: besideBuiltIns(installedPlugin(AT_REVISION)) });
    const at = (revision) => finish('build_variant', { flags: ['-DADDED'], revision });
    expect((await at()).result).toEqual({ said: ['#warning age 3'] });
    expect((await at('HEAD~1')).result).toEqual({ said: ['#warning age 1'] });
    const next = await at('HEAD');
    expect(next.result).toEqual({ said: ['#warning age 2'] });
    expect(next.summary).not.toContain('same.c.o\n');
    expect(git(cwd, 'status', '--short')).toBe(status);
  },
);
