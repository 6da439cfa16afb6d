import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { call, connect, folder } from '../support/ce-kit.js';
import { withTools } from '../support/plugins.js';
import { needs } from '../support/programs.js';

const test = needs('bwrap', '/usr/bin/perl');
const RUN = `async ({ argv: [program, ...args], confine, ...options }, ctx) => {
  const { stdoutBytes, ...result } = await ctx.exec(program, args, {
    ...options,
    confine: { ...confine, writable: [ctx.scratch()] },
  });
  const left = (await import('node:fs')).readdirSync(ctx.scratch(), { recursive: true, withFileTypes: true });
  const special = left.filter((entry) => !entry.isFile() && !entry.isDirectory()).map(({ name }) => name);
  return { summary: 'ran', result: { ...result, special } };
}`;

let server;
let outside;
beforeAll(async () => {
  server = await connect({ args: withTools({ run: RUN }, { sandbox: 'require', limits: { memoryMb: 64 } }) });
  outside = folder({ 'data.txt': 'x' });
});
const run = async (argv, options) => (await server.finish('run', { argv, ...options })).result;
const sh = (script, options) => run(['/bin/sh', '-c', `exec 2>/dev/null; ${script}`], options);
const perl = (script, options) => run(['/usr/bin/perl', '-MSocket', '-e', script], options);

test('a hidden file is named, even if the program says nothing and ends well', async () => {
  expect(await sh(`cat ${outside}/data.txt; true`)).toMatchObject({
    exitCode: 0,
    refused: `the sandbox hid ${outside}/data.txt from cat`,
  });
});

test('a refused write is named, in a folder that it reads and in one that it does not see', async () => {
  for (const confine of [{ readable: [outside] }, {}]) {
    expect((await sh(`touch ${outside}/new || kill -SEGV $$`, { confine })).refused).toBe(
      `the sandbox did not let touch write ${outside}/new`,
    );
  }
  expect((await sh(`rm ${outside}/data.txt`, { confine: { readable: [outside] } })).refused).toContain('rm write');
  expect(readdirSync(outside)).toEqual(['data.txt']);
});

test('a file in the folder that its own stands for is named', async () => {
  const confine = { standsFor: [outside] };
  expect((await sh('cat data.txt', { confine })).refused).toContain(`hid ${outside}/data.txt`);
  expect((await sh('cat data.txt; echo >data.txt; cat data.txt', { confine })).refused).toBeUndefined();
});

needs('bwrap', 'gcc')('a program that gives up quietly on a hidden file is not taken at its word', async () => {
  const source = `#include <unistd.h>\nint main(void) { return access("${outside}/data.txt", R_OK) ? 0 : 1; }`;
  const { limitations } = await call('compile', { source, language: 'c', execute: true });
  expect(limitations).toEqual([expect.stringContaining(`the sandbox hid ${outside}/data.txt from the program`)]);
});

test('what would fail outside too is not blamed on the sandbox', async () => {
  const ordinary = [
    'exit 3',
    'kill -SEGV $$',
    `cat ${outside}/missing || touch ${outside}/no/such/folder`,
    'touch gone; rm gone; cat gone',
    'echo "Read-only file system" ; exit 1',
    'mkdir -p /tmp/a/b /var/tmp/c; echo > /dev/shm/d; id; ls -l /; exit 1',
    `test -e ${outside}/data.txt; true`,
  ];
  for (const script of ordinary) expect((await sh(script)).refused, script).toBeUndefined();
});

test("a server on this machine is named, and the program's own is not", async () => {
  const listener = createServer().listen(0, '127.0.0.1');
  await new Promise((resolve) => listener.once('listening', resolve));
  const { port } = listener.address();
  const address = `pack_sockaddr_in(${port}, INADDR_LOOPBACK)`;
  const client = `socket(C, AF_INET, SOCK_STREAM, 0); connect(C, ${address}) or exit 1`;
  expect((await perl(client)).refused).toContain(`no network, and perl tried to reach this machine's port ${port}`);
  const own = await perl(`socket(S, AF_INET, SOCK_STREAM, 0); bind(S, ${address}); listen(S, 1); ${client}; exit 2`);
  expect([own.exitCode, own.refused]).toEqual([2, undefined]);
  await new Promise((resolve) => listener.close(resolve));
  expect((await perl(client)).refused).toBeUndefined();
});

test('unwatched, its output is the evidence', async () => {
  const confine = { readable: [outside], unwatched: true };
  expect((await run(['/usr/bin/touch', join(outside, 'new')], { confine })).refused).toContain('Read-only file system');
});

test('files in memory count against the memory limit', async () => {
  const scratch = folder();
  for (const place of ['/dev/shm', '/tmp', '/var/tmp']) {
    const { stoppedBy, refused } = await sh(`head -c 200M /dev/zero > ${place}/big`);
    expect(stoppedBy ?? refused, place).toMatch(/memory/);
  }
  const spread = 'for place in /dev/shm /tmp; do head -c 40M /dev/zero > $place/big; done; sleep 30';
  expect((await sh(spread, { confine: { overlaid: [scratch] } })).stoppedBy).toBe('memory');
  expect((await sh('echo > /dev/big')).exitCode).not.toBe(0);
});

test('ten thousand arguments arrive as they are', async () => {
  const words = Array.from({ length: 10_000 }, (_, index) => ['', 'a b', '%20', 'é\n', '-e'][index % 5]);
  const { stdout } = await run(['/bin/sh', '-c', 'printf "%s|" "$@" | sha1sum', 'sh', ...words]);
  expect(stdout).toContain(
    createHash('sha1')
      .update(`${words.join('|')}|`)
      .digest('hex'),
  );
});

test('the limit on the size of a file is named', async () => {
  expect((await perl('open F, ">big"; truncate F, 5 * 2**30')).refused).toContain('limits a file to 4 GB');
});

needs('bwrap', 'gcc')('being watched does not fail a program whose timer interrupts its calls', async () => {
  const source = `#include <signal.h>\n#include <stdio.h>\n#include <sys/time.h>\n#include <unistd.h>
    static void tick(int number) {}
    int main(void) {
      sigaction(SIGALRM, &(struct sigaction){ .sa_handler = tick }, 0);
      setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, 0);
      for (int i = 0; i < 5000; i++) if (access(".", F_OK)) return 1;
    }`;
  const { result } = await (await connect()).finish('compile', { source, language: 'c', execute: true });
  expect(result.execution.exitCode).toBe(0);
});

test('of what it leaves in scratch space, pipes and links to what it could not see become plain files', async () => {
  const links = `ln -s ${outside}/data.txt in/hidden; ln -s ${outside}/new dangling; ln -s file own`;
  expect((await sh(`mkdir in; : > file; mkfifo in/pipe; ${links}`)).special).toEqual(['own']);
});

test('a refusal forbids an all-clear of the call', async () => {
  const { limitations } = await server.finish('run', { argv: ['/bin/cat', join(outside, 'data.txt')] });
  expect(limitations).toEqual([expect.stringContaining('the sandbox hid')]);
});

test('children that outlive it can be waited for', async () => {
  const waiting = { waitsForChildren: true };
  const soon = await sh('(sleep 0.2; echo late) &', waiting);
  expect([soon.stdout, soon.leftRunning]).toEqual(['late\n', undefined]);
  expect(await sh('setsid sleep 100 >/dev/null &', waiting)).toMatchObject({ exitCode: 0, leftRunning: true });
});
