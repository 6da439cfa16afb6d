import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Binary, type Confinement, type Context, toolFailure } from 'ce-kit/plugin';
import { addTo } from '../../src/util/collections.ts';
import { findRepository, isInside, realPathOf } from '../../src/util/paths.ts';
import { isFile } from '../../src/util/signature.ts';
import { mayRunCode } from './only-declares.ts';
import { CMAKE_SERVICE } from './slots.ts';
import { TEST_FILE } from './suite/evaluate.ts';
import type { Suite, Test } from './suite/test.ts';

interface Listed {
  name: string;
  command?: string[];
  properties?: { name: string; value: unknown }[];
}

export const configurationFlags = ({ configuration }: Suite): string[] => (configuration ? ['-C', configuration] : []);

/** The suite as ctest itself lists it, from `cwd`. */
export async function listedByCtest(
  ctx: Context<unknown>,
  ctest: Binary,
  own: Suite,
  cwd: string,
  confine: Confinement,
): Promise<Suite> {
  const args = ['--show-only=json-v1', ...configurationFlags(own)];
  const { exitCode, stdout, stderr } = await ctx.exec(ctest, args, { cwd, confine, maxOutputBytes: 2 ** 28 });
  const start = stdout.search(/^\{/m);
  if (exitCode !== 0 || start === -1)
    throw toolFailure(
      'TOOL_FAILED',
      `ctest could not list the tests: ${stderr.trim().slice(0, 600)}`,
      'Configure and build the project again.',
    );
  const listed = (JSON.parse(stdout.slice(start)) as { tests: Listed[] }).tests;
  const tests = listed.map(({ name, command, properties = [] }, index): Test => {
    const [known] = own.byName.get(name) ?? [];
    const written = properties.map(({ name: key, value }) => [
      key,
      Array.isArray(value) ? value.join(';') : String(value),
    ]);
    return {
      name,
      number: index + 1,
      // ctest leaves out the command of a program that is not built.
      command: command ?? known?.command ?? [],
      directory: known?.directory ?? own.buildDir,
      properties: Object.fromEntries(written),
    };
  });
  const byName = new Map<string, Test[]>();
  for (const test of tests) addTo(byName, test.name, test);
  return { buildDir: own.buildDir, configuration: own.configuration, tests, byName, warnings: [] };
}

/** Asks ctest from a scratch folder, since even listing would overwrite the last run's log in the real one. */
export async function listedWithoutWriting(ctx: Context<unknown>, own: Suite): Promise<Suite> {
  if (own.awaitsDiscovery)
    throw toolFailure('REFUSED', 'ctest would run a test program and write its list of tests.', 'run_tests does that.');
  const buildDir = realPathOf(own.buildDir);
  const { trusted, readOnly, projectRoot } = ctx.host;
  // Trust covers a build folder outside the project, but not one in another checkout.
  const isOwn = trusted && !readOnly && (isInside(buildDir, realPathOf(projectRoot)) || !findRepository(buildDir));
  const objection = isOwn ? undefined : (own.warnings[0] ?? mayRunCode(buildDir));
  if (objection)
    throw toolFailure(
      'UNTRUSTED',
      `ctest could run the project's own code. ${objection}`,
      'Run "ce-kit trust" in the project if you trust it.',
    );
  const folder = ctx.scratch('ctest');
  const quoted = (path: string) => `"${path.replace(/[\\"$]/g, '\\$&')}"`;
  const custom = join(buildDir, 'CTestCustom.cmake');
  writeFileSync(join(folder, TEST_FILE), `subdirs(${quoted(buildDir)})\n`);
  if (isFile(custom)) writeFileSync(join(folder, 'CTestCustom.cmake'), `include(${quoted(custom)})\n`);
  const readable = [own.buildDir, (await ctx.use(CMAKE_SERVICE)).buildFactsOf(buildDir).sourceDir ?? buildDir];
  return listedByCtest(ctx, await ctx.binary('ctest'), own, folder, { readable, writable: [folder] });
}
