import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folder, ROOT } from './ce-kit.js';

export const pluginFile = (name, body) => `export default { name: '${name}', version: '1.0.0', ${body} };\n`;

/** Command-line words that load only a plugin whose tools are these `run` functions, given as source text. */
export function withTools(runs, config = {}) {
  const tools = Object.entries(runs).map(
    ([name, run]) => `{ name: '${name}', description: 'x', inputSchema: { type: 'object' }, run: ${run} }`,
  );
  const root = folder({
    'plugin.mjs': pluginFile('trial', `tools: [${tools}]`),
    'config.json': JSON.stringify({ plugins: ['./plugin.mjs'], ...config }),
  });
  return ['--config', join(root, 'config.json')];
}

export const LINES_PLUGIN = readFileSync(new URL('fixtures/lines.mjs', import.meta.url), 'utf8');

/** The path of a plugin file that can import ce-kit's entry points, as one that is installed beside it can. */
export function installedPlugin(text, more = {}) {
  const root = folder({ 'plugin.mjs': text, 'node_modules/.keep': '', ...more });
  symlinkSync(ROOT, join(root, 'node_modules', 'ce-kit'));
  return join(root, 'plugin.mjs');
}

/** Command-line words that load these plugin files beside all the built-in ones. */
export const besideBuiltIns = (...paths) => [
  '--config',
  join(
    folder({ 'config.json': JSON.stringify({ plugins: Object.fromEntries(paths.map((path) => [path, true])) }) }),
    'config.json',
  ),
];
