import { ok } from 'node:assert';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Kernel } from '../kernel/kernel.ts';
import { admit } from '../kernel/load.ts';
import type { Plugin } from '../plugin/manifest.ts';
import type { EvidenceRecord } from '../plugin/record.ts';
import { removeQuietly } from '../util/store.ts';

/** Give each to any test runner: `test(name, run)`. */
export interface PluginTest {
  name: string;
  run(): Promise<void>;
}

export type Call = <Result = unknown>(tool: string, input?: Record<string, unknown>) => Promise<EvidenceRecord<Result>>;

let home: string | undefined;

function homeFolder(): string {
  if (!home) {
    const made = realpathSync(mkdtempSync(join(tmpdir(), 'ce-kit-testing-')));
    process.once('exit', () => removeQuietly(made));
    home = made;
  }
  return home;
}

/** One that starts with `#!` is made executable. */
export function writeFiles(folder: string, files: Record<string, string>): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

export const newFolder = (files: Record<string, string> = {}): string =>
  writeFiles(mkdtempSync(join(homeFolder(), 'case-')), files);

/** A real kernel that sees none of the user's config or state. `options` are for the first of the plugins. */
export async function openSession(
  cwd: string,
  outside: Plugin[],
  { plugins, options = {} }: { plugins?: string[]; options?: Record<string, unknown> },
): Promise<Call> {
  const env = {
    ...process.env,
    CE_KIT_HOME: join(homeFolder(), 'state'),
    CE_KIT_LEDGER: '',
    XDG_CONFIG_HOME: homeFolder(),
  };
  const admitted = outside.map((plugin, index) =>
    admit(
      plugin,
      { specifier: plugin.name, base: cwd, options: index === 0 ? options : {}, untrustedOptions: {} },
      cwd,
    ),
  );
  const kernel = await Kernel.open({ cwd, env, plugins }, admitted);
  const [clash] = kernel.registry.setAside;
  ok(!clash, `${clash?.name} was set aside: ${clash?.detail}`);
  return async (tool, input = {}) =>
    JSON.parse(JSON.stringify(await kernel.start(tool, input, { origin: 'cli' }).done));
}
