import { expect, test } from 'vitest';
import { describeTools } from '../../src/mcp/listing.ts';
import { connect } from '../support/ce-kit.js';
import { builtInTools } from '../support/contract.js';

const HINTS = ['destructiveHint', 'idempotentHint', 'openWorldHint', 'readOnlyHint'];
const listOf = (tools) => describeTools(tools.map((tool) => ({ tool, annotations: tool.annotations })));

test('each tool is listed in under 5,000 bytes, whether or not this machine can run them all', async () => {
  const tools = listOf(builtInTools);
  expect(tools.filter((tool) => Buffer.byteLength(JSON.stringify(tool)) >= 5000)).toEqual([]);
  const served = (await (await connect()).client.listTools()).tools;
  // A shared argument is described on the first tool served, so the list is compared for those that are.
  const available = served.map(({ name }) => builtInTools.find((tool) => tool.name === name));
  expect(served.map(({ inputSchema }) => inputSchema)).toEqual(listOf(available).map(({ inputSchema }) => inputSchema));
});

test.each(['compiler', 'project'])('the %s preset lists at most 40 tools', async (preset) => {
  const { tools } = await (await connect({ args: ['--preset', preset] })).client.listTools();
  expect(tools.length).toBeLessThanOrEqual(40);
  expect(tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['compile', 'triage_miscompile', 'sanitize', 'wait_job']),
  );
});

test.each(builtInTools)(
  '$name has a flat schema, camelCase arguments and all four hints',
  ({ inputSchema, resultSchema, annotations, name }) => {
    expect(JSON.stringify(inputSchema)).not.toMatch(/"(\$ref|anyOf|oneOf|allOf)":|"type":\[/);
    for (const argument of Object.keys(inputSchema.properties))
      expect(argument).toMatch(/^(?!(config|preset|plugins|ledger|json|input)$)[a-z][A-Za-z]*$/);
    expect(Object.keys(annotations).toSorted()).toEqual(HINTS);
    expect(resultSchema !== undefined).toBe(!name.endsWith('_job'));
  },
);
