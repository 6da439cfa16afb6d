// A compiler family in a few lines: a script named my-gcc that runs some gcc.
export default {
  name: 'my-gcc',
  version: '1.0.0',
  host: '>=0.2.0',
  binaries: {
    c: { names: ['my-gcc'], install: 'Put my-gcc on PATH' },
    cxx: { names: ['my-g++'], install: 'Put my-g++ on PATH' },
  },
  provides: {
    compilers: (ctx) => ({
      name: 'my-gcc',
      extends: 'gcc',
      async discover() {
        const [c, cxx] = await Promise.all([ctx.binary('c'), ctx.binary('cxx')]);
        const target = (await ctx.exec(c, ['-dumpmachine'], { quiet: true })).stdout.trim();
        const drivers = { c: { binary: c, args: [] }, 'c++': { binary: cxx, args: [] } };
        const facts = { version: c.version, target, instructionSet: 'amd64', native: true };
        return [{ id: 'my-gcc', name: `my-gcc ${c.version}`, family: 'my-gcc', ...facts, drivers }];
      },
    }),
  },
};
