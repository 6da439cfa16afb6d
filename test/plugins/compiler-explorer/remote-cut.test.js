import { expect, test } from 'vitest';
import { connect } from '../../support/ce-kit.js';
import { compiled, lines, mockInstance } from './instance.js';

const MARK = '[truncated; too many lines]';
const ASM = ['.text', '.type f, @function', 'f:', '\tret', '.size f, .-f', '.type g, @function', 'g:', '\tnop', MARK];
const IR = ['; ModuleID = a', 'define void @f() {', '  ret void', '}', 'define void @g() {', MARK];
const REMOTE = { source: 'void f(){} void g(){} void h(){}', language: 'c', compiler: 'cg141' };

test('what an instance cut short is said to be cut, and no part passes for the whole', async () => {
  let asm = lines(...ASM);
  const reply = () => compiled({ asm, irOutput: { asm: lines(...IR) } });
  const { call } = await connect(await mockInstance({ '/api/compiler/': reply }));
  const CUT = { error: { code: 'UNAVAILABLE', message: expect.stringContaining('The instance cut') } };
  for (const output of ['asm', 'ir']) {
    const all = await call('compile', { ...REMOTE, output });
    expect(all.summary).toContain('the instance cut the rest');
    expect(all.result).toMatchObject({ asmTruncated: true, asm: expect.not.stringContaining(MARK) });
    expect((await call('compile', { ...REMOTE, output, function: 'f' })).result.asm).toContain('ret');
    for (const name of ['g', 'h'])
      expect(await call('compile', { ...REMOTE, output, function: name })).toMatchObject(CUT);
  }
  const variants = [{ options: '-O1' }, { options: '-O2' }];
  expect(await call('compare_assembly', { ...REMOTE, variants })).toMatchObject(CUT);

  asm = lines('<No output: generated assembly was too large (70000000 > 67108864 bytes)>');
  expect(await call('compile', REMOTE)).toMatchObject(CUT);
});
