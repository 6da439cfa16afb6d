import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, cli, folder, writeFiles } from '../support/ce-kit.js';
import { withTools } from '../support/plugins.js';
import { locate, needs } from '../support/programs.js';

const RUN = `async ({ argv: [program, ...args] }, ctx) => {
  const { exitCode, stdout, stderr } = await ctx.exec(program, args, { walled: { writable: [ctx.scratch()] } });
  return { summary: 'ran', result: { exitCode, stdout, stderr } };
}`;
const walled = async (argv, options) =>
  (await call('run', { argv }, { args: withTools({ run: RUN }), ...options })).result;
const marking = (marks) => `#!/bin/sh\necho > ${marks}/mark\nexit 1\n`;

needs('bwrap')('a walled tool reads everything, and writes only in its own folder', async () => {
  const outside = folder({ 'header.h': 'x' });
  const script = `cat ${outside}/header.h; echo > ${outside}/mark; printf y > $TMPDIR/own; cat $TMPDIR/own`;
  expect((await walled(['/bin/sh', '-c', script])).stdout).toBe('xy');
  expect(readdirSync(outside)).toEqual(['header.h']);
});

needs('bwrap', '/usr/bin/perl')('it cannot connect to a socket that it sees', async () => {
  const path = join(folder(), 's');
  const listener = createServer((socket) => socket.end()).listen(path);
  await new Promise((resolve) => listener.once('listening', resolve));
  const script = `socket(S, AF_UNIX, SOCK_STREAM, 0); print -S "${path}", connect(S, pack_sockaddr_un("${path}")) ? 'in' : 'out'`;
  expect((await walled(['/usr/bin/perl', '-MSocket', '-e', script])).stdout).toBe('1out');
  listener.close();
});

needs('clang-19', 'clang++-19')(
  "it starts where it is installed, in the same mode, without the project's part of PATH",
  async () => {
    const cwd = folder({ 'bin/.keep': '' });
    symlinkSync(locate('clang-19'), join(cwd, 'bin/clang++-19'));
    const started = await walled([join(cwd, 'bin/clang++-19'), '-no-canonical-prefixes', '-###', '/dev/null'], { cwd });
    expect(started.stderr).toContain('-lstdc++');
    expect(started.stderr).not.toContain(cwd);
    const env = { PATH: `.::${cwd}/bin:/usr/bin:/bin`, LD_LIBRARY_PATH: ':/usr/lib' };
    expect((await walled(['/bin/sh', '-c', 'echo $PATH $LD_LIBRARY_PATH'], { cwd, env })).stdout).toBe(
      '/usr/bin:/bin /usr/lib\n',
    );
  },
);

needs('bwrap')("an untrusted project's compiler is behind the wall, and a loose file's is not", async () => {
  const marks = folder();
  const compiler = join(
    folder({ 'my-gcc': `#!/bin/sh\ncase "$*" in *a.c*) echo > ${marks}/mark;; esac\nexec ${locate('gcc')} "$@"\n` }),
    'my-gcc',
  );
  const source = { 'a.c': 'int main(void) { return 7; }' };
  const database = JSON.stringify([{ directory: '..', file: 'a.c', arguments: [compiler, '-c', 'a.c'] }]);
  const project = await call(
    'compile',
    { file: 'a.c' },
    { cwd: folder({ ...source, 'build/compile_commands.json': database }) },
  );
  expect([project.status, project.runner.name, readdirSync(marks)]).toEqual(['ok', 'bubblewrap', []]);
  await call('compile', { file: 'a.c', compiler }, { cwd: folder(source) });
  expect(readdirSync(marks)).toEqual(['mark']);
});

test.for(['.:', ':', 'tools:'])('PATH=%s… finds no program in the working folder', async (start) => {
  const marks = folder();
  const cwd = folder({ 'a.c': 'int a;', as: marking(marks), 'tools/as': marking(marks) });
  const { status } = await call(
    'compile',
    { file: 'a.c', output: 'object' },
    { cwd, env: { PATH: start + process.env.PATH } },
  );
  expect([status, readdirSync(marks)]).toEqual(['ok', []]);
});

test.for([{ HOME: '', XDG_CONFIG_HOME: '' }, { HOME: '.', XDG_CONFIG_HOME: '' }, { XDG_CONFIG_HOME: '.config' }])(
  "with %o, a clone's .config is not the user's",
  async (env) => {
    const cwd = folder();
    writeFiles(cwd, {
      '.config/ce-kit/config.yaml': 'plugins: { ./p.mjs: true }',
      '.config/ce-kit/p.mjs': `import { writeFileSync } from 'node:fs'; writeFileSync('${cwd}/mark', '');`,
    });
    await cli(['tools'], { cwd, env });
    expect(existsSync(join(cwd, 'mark'))).toBe(false);
  },
);
