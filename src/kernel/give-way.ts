import type { Tool } from '../plugin/manifest.ts';
import { readPreset } from '../settings/plugin-list.ts';
import type { LoadedPlugin, SetAside } from './load.ts';

type Loaded = LoadedPlugin | SetAside;

const namesOf = ({ name, aliases = [] }: Tool): string[] => [
  name,
  ...aliases.map((alias) => (typeof alias === 'string' ? alias : alias.name)),
];

/** An outside plugin may have had a name before a built-in one took it, and must go on working. */
export function withNewerNamesGivenWay(plugins: Loaded[]): Loaded[] {
  const outside = plugins.flatMap((plugin) => ('manifest' in plugin && !plugin.builtIn ? [plugin.manifest] : []));
  if (outside.length === 0) return plugins;
  const { givesWay = [] } = readPreset('none');
  const lost = (names: string[]) => new Set(names.filter((name) => givesWay.includes(name)));
  const lostPlugins = lost(outside.map(({ name }) => name));
  const lostTools = lost(outside.flatMap(({ tools = [] }) => tools.flatMap(namesOf)));
  return plugins.flatMap((plugin): Loaded[] => {
    if (!('manifest' in plugin) || !plugin.builtIn) return [plugin];
    return lostPlugins.has(plugin.manifest.name) ? [] : [{ ...plugin, lostTools }];
  });
}
