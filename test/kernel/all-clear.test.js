import { expect, test } from 'vitest';
import { connect } from '../support/ce-kit.js';
import { withTools } from '../support/plugins.js';

const WHOLE = { summary: 'Clean.', subject: [{ holds: 'a' }], reach: [{ holds: 'b' }], channel: [{ holds: 'c' }] };
const args = () =>
  withTools({
    claim:
      "async ({ claim, step }, ctx) => { if (step) await ctx.call('doubt', {}); return ctx.allClear(claim).answer; }",
    doubt: "(_, ctx) => { ctx.noteGap({ ground: 'reach', lacks: 'a step was cut short' }); return { summary: 'x' }; }",
  });

test("a plugin's all-clear needs evidence on each ground, and no gap in any of its steps", async () => {
  const { call } = await connect({ args: args() });
  const claim = (changes, step) => call('claim', { claim: { ...WHOLE, ...changes }, step });
  expect(await claim()).toMatchObject({
    status: 'ok',
    summary: 'Clean.',
    observed: ['subject: a.', 'reach: b.', 'channel: c.'],
  });
  for (const ground of ['subject', 'reach', 'channel']) {
    expect(await claim({ [ground]: [false] })).toMatchObject({
      status: 'inconclusive',
      summary: expect.stringContaining(`(${ground}): nothing shows`),
    });
    const lacking = await claim({ [ground]: [{ holds: 'a' }, { lacks: 'it was lost', fix: 'Find it' }] });
    expect(lacking.summary).toBe(`Inconclusive (${ground}): it was lost. Find it.`);
  }
  expect((await claim({}, true)).summary).toBe('Inconclusive (reach): a step was cut short.');
});
