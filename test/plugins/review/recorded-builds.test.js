import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { connect, folder } from '../../support/ce-kit.js';
import { needs } from '../../support/programs.js';
import { edit, NO_CI, placesOf, repository } from './repository.js';

const QUICK = { analyzers: ['warnings'] };
const SOURCES = {
  'include/parts.h': '#include "made.h"\n#ifdef SHARED\n#define PARTS (BASE + 1)\n#endif\n',
  'share.c': '#include "parts.h"\nint share(int n) { return n / PARTS; }\n',
};

const BUILDS = {
  make: (log) => ({
    Makefile: `$(shell echo >> ${log})\nshare.o: share.c made.h\n\t$(CC) -DSHARED -I. -Iinclude -c share.c\nmade.h:\n\techo '#define BASE 1' > $@\n`,
  }),
  meson: (log) => ({
    'meson.build': `project('p', 'c')
run_command('sh', '-c', 'echo >> ${log}', check: true)
configure_file(output: 'made.h', configuration: {'BASE': 1})
static_library('p', 'share.c', c_args: '-DSHARED', include_directories: 'include')
`,
  }),
};

for (const [system, filesFor] of Object.entries(BUILDS))
  needs(
    'git',
    'gcc',
    system,
  )(`review and audit use what a ${system} build recorded, and start none`, async () => {
    const log = join(folder(), 'started');
    const cwd = repository({ ...SOURCES, ...filesFor(log) });
    const server = await connect({ cwd, env: NO_CI });
    edit(cwd, 'include/parts.h', (text) => text.replace('+ 1', '+ 2'));
    expect((await server.finish('review', QUICK)).status).toBe('inconclusive');
    expect(existsSync(log)).toBe(false);

    expect(await server.finish('build_project', {})).toMatchObject({ status: 'ok' });
    expect(readFileSync(log, 'utf8')).not.toBe('');
    rmSync(log);
    for (const tool of ['review', 'audit']) {
      const reply = await server.finish(tool, QUICK);
      expect(reply.result.clean, reply.summary).toBe(true);
    }
    edit(cwd, 'include/parts.h', (text) => text.replace('+ 2', '- 1'));
    for (const tool of ['review', 'audit'])
      expect(placesOf(await server.finish(tool, QUICK))).toEqual(['share.c:2 division-by-zero']);
    expect(existsSync(log)).toBe(false);
  });
