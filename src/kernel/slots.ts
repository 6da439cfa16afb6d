import type { Context, Provision } from '../plugin/context.ts';
import { isFailure, messageOf, type ToolFailure, toolFailure } from '../plugin/failure.ts';
import { once } from '../util/once.ts';
import type { Call } from './call.ts';
import type { Host } from './host.ts';
import { type LoadedPlugin, withinSeconds } from './load.ts';

type ContextOf = (plugin: LoadedPlugin) => Promise<Context<never>>;

function blamed({ manifest }: LoadedPlugin, what: string, error: unknown): ToolFailure {
  const message = `The plugin ${manifest.name} failed to ${what}: ${messageOf(error).replace(/\.$/, '')}.`;
  return isFailure(error)
    ? toolFailure(error.code, message, error.fix)
    : toolFailure('TOOL_FAILED', message, 'Correct the plugin, or switch it off in the config.');
}

/** Whatever goes wrong in one plugin's provider is written in the record under its name, and goes no further. */
async function attempt<Value>(host: Host, call: Call, plugin: LoadedPlugin, what: string, work: () => Promise<Value>) {
  try {
    return { value: await withinSeconds(host.settings.limits.selfTestS, work(), 'it') };
  } catch (error) {
    call.signal.throwIfAborted();
    const failure = blamed(plugin, what, error);
    call.draft.limitations.add(`${failure.message} It was passed over.`);
    call.draft.isRepeatable = false;
    return { failure };
  }
}

/** Each provider is made once for a call, however many plugins ask for it. */
export function provisionsOf(
  host: Host,
  call: Call,
  slot: string,
  contextOf: ContextOf,
): Promise<Provision<unknown>[]> {
  const provisionOf = async (plugin: LoadedPlugin): Promise<Provision<unknown>[]> => {
    const { value: provider } = await attempt(host, call, plugin, `provide ${slot}`, async () =>
      plugin.manifest.provides?.[slot]?.(await contextOf(plugin)),
    );
    if (provider === undefined || provider === null) return [];
    return [
      {
        plugin: plugin.manifest.name,
        provider,
        switchedOff: plugin.standby,
        attempt: (what, ask) => attempt(host, call, plugin, what, async () => ask(provider)),
      },
    ];
  };
  return once(call, `providers of ${slot}`, async () =>
    (await Promise.all((await host.providersOf(slot, call)).map(provisionOf))).flat(),
  );
}

/** Built-in plugins come first, so no other can take a service of theirs over. */
export function serviceOf(host: Host, call: Call, slot: string, contextOf: ContextOf): Promise<unknown> {
  return once(call, `service ${slot}`, async () => {
    const [plugin] = await host.providersOf(slot, call, 1);
    if (!plugin)
      throw toolFailure('UNAVAILABLE', `No working plugin provides the service ${slot}.`, 'Run: ce-kit doctor');
    try {
      return await plugin.manifest.provides?.[slot]?.(await contextOf(plugin));
    } catch (error) {
      throw isFailure(error) ? error : blamed(plugin, `provide ${slot}`, error);
    }
  });
}
