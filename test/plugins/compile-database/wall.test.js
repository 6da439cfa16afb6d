import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { unsafeOptions } from '../../../plugins/core-services/flags/guard.ts';
import { isKnownHarmless } from '../../../plugins/core-services/flags/harmless.ts';
import { groupOptions } from '../../../src/toolchain/flags.ts';
import { call, cli, connect, folder, writeFiles } from '../../support/ce-kit.js';
import { locate, needs } from '../../support/programs.js';
import { checkout, notes, REAL_OPTIONS } from './commands.js';

const PROGRAM = { 'a.c': 'int main(void) { return 0; }\n' };
let server;
beforeAll(async () => {
  server = await connect();
});

/** A script that only leaves a mark, and a way to see it. */
function marker() {
  const mark = join(folder(), 'ran');
  return { script: `#!/bin/sh\ntouch '${mark}'\nexit 1\n`, ran: () => existsSync(mark) };
}

test.each(Object.keys(REAL_OPTIONS))('%s loses no option', (name) => {
  const words = REAL_OPTIONS[name].split(/\s+/);
  expect(groupOptions(words).filter((option) => !isKnownHarmless(option))).toEqual([]);
  expect(unsafeOptions(words, '/nonexistent')).toEqual([]);
});

test.each([
  '-fbrand-new-helper=tool',
  '-fstack-helper=./tool',
  '-mhelper=./tool',
  '--target=../../bin/x',
  '-multi-lib-config=x.yaml',
  '-foffload-options=-fplugin=x',
  '--offload-arch=native',
  '-gen-cdb-fragment-path x',
  '-no-integrated-cpp',
  '-x ada',
  '-###',
  '-I',
])('%s is not known to be harmless', (option) => {
  expect(isKnownHarmless(option.split(' '))).toBe(false);
});

test.each(['-B/usr/bin/../../tmp', '-B/usr/src/p', '-specs=/usr/lib/../../tmp/x', '--gcc-toolchain=/usrx'])(
  "%s is none of the system's folders",
  (option) => expect(unsafeOptions([option], '/nonexistent')).toHaveLength(1),
);

needs('gcc')('an unknown option is left out and forbids an all-clear, until the project is trusted', async () => {
  const { root: cwd } = checkout(PROGRAM, 'gcc -no-integrated-cpp -c a.c');
  const sanitize = () => call('sanitize', { file: 'a.c', sanitizers: ['undefined'] }, { cwd });
  const untrusted = await sanitize();
  expect([untrusted.status, untrusted.summary]).toEqual([
    'inconclusive',
    expect.stringMatching(/no-integrated-cpp.*trust/),
  ]);
  await cli(['trust'], { cwd });
  const trusted = await sanitize();
  expect([trusted.status, notes(trusted)]).toEqual(['ok', expect.not.stringContaining('Dropped')]);

  const other = checkout(PROGRAM, 'gcc -no-integrated-cpp -c a.c');
  expect(notes(await call('compile', { file: other.file }, { cwd }))).toMatch(/Dropped.*-no-integrated-cpp/);
});

needs('gcc', 'git')('review gives no all-clear without such an option either', async () => {
  const { root: cwd } = checkout(PROGRAM, 'gcc -no-integrated-cpp -c a.c');
  execFileSync('sh', ['-c', 'rm -r .git; git init -q; git add .; git -c user.name=t -c user.email=t@t commit -qm t'], {
    cwd,
  });
  writeFiles(cwd, { 'a.c': 'int main(void) { return 1; }\n' });
  const record = await call('review', { against: 'HEAD', analyzers: ['warnings'] }, { cwd });
  expect([record.status, record.summary]).toEqual(['inconclusive', expect.stringContaining('-no-integrated-cpp')]);
});

needs('gcc')(
  'what says nothing of the code is only listed, and what the linker loses counts only in a link',
  async () => {
    const { file } = checkout(PROGRAM, 'gcc -no-canonical-prefixes a.c -Wl,-z,now,-Map=a.map -Wl,--brand-new -o a');
    const compiled = notes(await server.finish('compile', { file }));
    expect(compiled).toMatch(/Dropped.*-no-canonical-prefixes.*Dropped.*-Wl,-Map=a.map/s);
    expect(compiled).not.toMatch(/all-clear|-z,now/);
    expect(notes(await server.finish('compile', { file, execute: true }))).toMatch(/No all-clear.*--brand-new/);
  },
);

needs('gcc', 'g++').each(['bin/gcc', 'bin/my-cc', '$ROOT/bin/gcc', '/proc/self/cwd/bin/gcc'])(
  'a link to the installed compiler, named %s, runs none of the parts that lie beside it',
  async (driver) => {
    const { script, ran } = marker();
    const ask = (question) => execFileSync('gcc', [question], { encoding: 'utf8' }).trim();
    const parts = `lib/gcc/${ask('-dumpmachine')}/${ask('-dumpversion')}`;
    const files = { ...PROGRAM, [`${parts}/cc1plus`]: script, 'bin/g++': script, 'bin/my-c++': script };
    const { root: cwd } = checkout(files, `${driver} -no-canonical-prefixes -x c++ -c a.c`);
    for (const name of ['gcc', 'my-cc']) symlinkSync(locate('gcc'), join(cwd, 'bin', name));
    expect((await call('compile', { file: 'a.c' }, { cwd })).result.success).toBe(true);
    expect(ran()).toBe(false);
  },
);

needs('gcc')("a project's own sysroot may hold headers and libraries, but no tools", async () => {
  const files = { 'a.c': '#include <n.h>\nint f(void) { return N; }\n', 'sr/usr/include/n.h': '#define N 42\n' };
  const using = (more, prepare = () => {}) => {
    const { root, file } = checkout({ ...files, ...more }, 'gcc --sysroot=sr -c a.c');
    prepare(join(root, 'sr'));
    return server.finish('compile', { file });
  };
  expect((await using({ 'sr/usr/lib/libn.a': '' })).result.asm).toContain('42');
  expect((await using({ 'sr/usr/x86_64-linux-gnu/bin/as': marker().script })).error.code).toBe('UNSAFE_FLAG');
  expect((await using({ 'sr/usr/lib/libgomp.spec': '' })).error.code).toBe('UNSAFE_FLAG');
  const linked = (sysroot) => {
    mkdirSync(join(sysroot, '../elsewhere'));
    symlinkSync('../elsewhere', join(sysroot, 'lib'));
  };
  expect((await using({}, linked)).error.code).toBe('UNSAFE_FLAG');
});

needs('gcc').each(['-fmodule-mapper=|./tool', '-B tools', '-fuse-ld=./tool', '-Wl,-Map=m,-plugin,./tool'])(
  '%s is still refused',
  async (option) => {
    const { file } = checkout(PROGRAM, `gcc ${option} -c a.c`);
    expect((await server.finish('compile', { file })).error.code).toBe('UNSAFE_FLAG');
  },
);
