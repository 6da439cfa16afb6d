import { expect, test } from 'vitest';
import { call, connect } from '../support/ce-kit.js';
import { withTools } from '../support/plugins.js';

const NEVER = 'new Promise(() => {})';
const FAULTS = {
  timer_throws: [`() => { setTimeout(() => { throw new Error('late'); }); return ${NEVER}; }`, /threw.*late/],
  forgets_promise: [`() => { Promise.reject(new Error('lost')); return ${NEVER}; }`, /threw.*lost/],
  hangs: [`() => ${NEVER}`, /hangs/],
  hangs_on_timer: ['() => new Promise(() => setInterval(() => {}, 50))', /hangs/],
  gives_bigint: [`() => ({ summary: 's', result: { n: 1n } })`, /JSON cannot hold/],
  gives_cycle: [`() => { const a = {}; a.a = a; return { summary: 's', result: a }; }`, /JSON cannot hold/],
  gives_no_list: [`() => ({ summary: 's', limitations: 7 })`, /not a list/],
  gives_odd_status: [`() => ({ summary: 's', status: 'fine' })`, /status/],
};
const SOUND = {
  sound: `() => ({ summary: 'sound' })`,
  waits_for_own_process: `async () => {
    const { execFile } = await import('node:child_process');
    await new Promise((resolve) => execFile('sleep', ['1.5'], resolve));
    return { summary: 'waited' };
  }`,
};
const runs = { ...Object.fromEntries(Object.entries(FAULTS).map(([name, [run]]) => [name, run])), ...SOUND };
const args = withTools(runs, { limits: { processS: 1 } });

test('each fault of a tool is an error record, and the server goes on', async () => {
  const server = await connect({ args });
  for (const [name, [, message]] of Object.entries(FAULTS)) {
    const { error, evidenceId } = await server.finish(name);
    expect(error, name).toMatchObject({ code: 'INTERNAL', message: expect.stringMatching(message) });
    expect(evidenceId).toMatch(`ev_${name}_`);
    expect((await server.finish('sound')).summary).toBe('sound');
  }
  expect((await server.finish('waits_for_own_process')).summary).toBe('waited');
});

test.each(['timer_throws', 'hangs', 'gives_cycle'])(
  'on the command line, a tool that %s leaves a record',
  async (name) => {
    expect((await call(name, {}, { args })).error.message).toMatch(FAULTS[name][1]);
  },
);
