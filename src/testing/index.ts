import { deepStrictEqual, ok } from 'node:assert';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { Plugin } from '../plugin/manifest.ts';
import { withPlainProperties } from '../plugin/properties.ts';
import type { EvidenceRecord } from '../plugin/record.ts';
import { isObject } from '../util/text.ts';
import { newFolder, openSession, type PluginTest } from './session.ts';

export { type BuildSystemTable, buildSystemTests } from './build-system.ts';
export type { PluginTest };

export interface PluginCase {
  name: string;
  /** The plugin's own tool, or any built-in one. */
  tool: string;
  input?: Record<string, unknown>;
  /** Written into the case's own working folder. */
  files?: Record<string, string>;
  /** A part of the record, in which a RegExp matches text. `status` is `ok` unless it is given. */
  expect: Record<string, unknown>;
}

export interface PluginTable {
  options?: Record<string, unknown>;
  /** The built-in plugins to load beside it. Default: all. */
  plugins?: string[];
  cases: PluginCase[];
}

/** The part of `actual` that `expected` speaks of, with a matching text replaced by its pattern. */
function partLike(actual: unknown, expected: unknown): unknown {
  if (expected instanceof RegExp) return typeof actual === 'string' && expected.test(actual) ? expected : actual;
  if (Array.isArray(expected) && Array.isArray(actual))
    return actual.map((item, index) => partLike(item, expected[index]));
  if (!isObject(expected) || !isObject(actual)) return actual;
  return Object.fromEntries(Object.entries(expected).map(([key, item]) => [key, partLike(actual[key], item)]));
}

async function callInKernel(
  plugin: Plugin,
  table: PluginTable,
  { tool, input = {}, files = {} }: Omit<PluginCase, 'name' | 'expect'>,
): Promise<EvidenceRecord> {
  return (await openSession(newFolder(files), [plugin], table))(tool, input);
}

/** Tests for a plugin: its schemas, its self-test, and each case of the table against its result schema. */
export function pluginTests(plugin: Plugin, table: PluginTable): PluginTest[] {
  const names = table.cases.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  ok(repeated === undefined, `Two cases are named "${repeated}".`);
  const ajv = new Ajv2020({ strict: false, validateFormats: false });

  const checkSchemas = async () => {
    const schemas = [
      plugin.optionsSchema,
      ...(plugin.tools ?? []).flatMap((tool) => [withPlainProperties(tool.inputSchema), tool.resultSchema]),
    ];
    for (const schema of schemas) if (schema) ajv.compile(schema);
  };
  const checkSelfTest = async () => {
    const { result } = await callInKernel(
      plugin,
      { ...table, plugins: table.plugins ?? [] },
      { tool: 'environment_report', input: { deep: false } },
    );
    const report = (result as { plugins: { name: string; state: string; detail: string }[] }).plugins.find(
      ({ name }) => name === plugin.name,
    );
    ok(report && report.state !== 'unavailable', report?.detail);
  };
  const checkCase = async (entry: PluginCase) => {
    const record = await callInKernel(plugin, table, entry);
    const expected = { status: 'ok', ...entry.expect };
    ok(record.status === expected.status, `The status is ${record.status}, not ${expected.status}: ${record.summary}`);
    deepStrictEqual(partLike(record, expected), expected);
    const schema = plugin.tools?.find(({ name }) => name === record.operation)?.resultSchema;
    if (schema && !record.error)
      ok(ajv.validate(schema, record.result), `The result does not match resultSchema: ${ajv.errorsText()}`);
  };
  return [
    { name: `${plugin.name} has valid schemas`, run: checkSchemas },
    { name: `${plugin.name} passes its self-test`, run: checkSelfTest },
    ...table.cases.map((entry) => ({ name: entry.name, run: () => checkCase(entry) })),
  ];
}
