import type { Alias, Annotations, Tool } from '../plugin/manifest.ts';
import type { LoadedPlugin, SetAside } from './load.ts';

export interface Entry {
  tool: Tool;
  plugin: LoadedPlugin;
  annotations: Required<Annotations>;
  /** Set when the tool was found under another name. */
  alias?: Alias;
}

function annotationsOf({ annotations = {} }: Tool): Required<Annotations> {
  const readOnlyHint = annotations.readOnlyHint ?? false;
  return {
    readOnlyHint,
    destructiveHint: !readOnlyHint,
    idempotentHint: readOnlyHint,
    openWorldHint: true,
    ...annotations,
  };
}

/** Who owns each name. The first plugin to claim one keeps it. */
export class Registry {
  readonly plugins: LoadedPlugin[] = [];
  /** Those on standby too. */
  readonly providers: LoadedPlugin[] = [];
  readonly setAside: SetAside[] = [];
  readonly #entries = new Map<string, Entry>();
  readonly #displaced = new Map<string, Entry>();

  add(plugin: LoadedPlugin | SetAside): void {
    if (!('manifest' in plugin)) {
      this.setAside.push(plugin);
      return;
    }
    if (plugin.standby) {
      this.providers.push(plugin);
      return;
    }
    const { name, tools = [] } = plugin.manifest;
    const entries = tools.flatMap((tool): [string, Entry][] => {
      const entry = { tool, plugin, annotations: annotationsOf(tool) };
      if (plugin.lostTools?.has(tool.name)) {
        this.#displaced.set(tool.name, entry);
        return [];
      }
      const aliases = (tool.aliases ?? []).map((alias) => (typeof alias === 'string' ? { name: alias } : alias));
      return [[tool.name, entry], ...aliases.map((alias): [string, Entry] => [alias.name, { ...entry, alias }])];
    });
    const names = entries.map(([key]) => key);
    const taken = names.find((key, index) => this.#entries.has(key) || names.indexOf(key) !== index);
    const fix = 'Rename it, or switch one of the two off in the config.';
    if (this.plugins.some(({ manifest }) => manifest.name === name)) {
      this.setAside.push({ name, detail: 'Another plugin has the same name.', fix });
    } else if (taken) {
      const owner = this.#entries.get(taken)?.plugin.manifest.name ?? name;
      this.setAside.push({ name, detail: `The tool name ${taken} is already used by the plugin ${owner}.`, fix });
    } else {
      this.plugins.push(plugin);
      this.providers.push(plugin);
      for (const [key, entry] of entries) this.#entries.set(key, entry);
    }
  }

  get hasOutsidePlugins(): boolean {
    return this.plugins.some(({ builtIn }) => !builtIn);
  }

  find(name: string, byBuiltIn = false): Entry | undefined {
    return (byBuiltIn && this.#displaced.get(name)) || this.#entries.get(name);
  }

  /** Each tool once, under its own name, in a stable order. */
  get tools(): Entry[] {
    return [...this.#entries.values()].filter(({ alias }) => !alias);
  }
}
