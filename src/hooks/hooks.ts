import { AsyncSeriesBailHook, AsyncSeriesHook, AsyncSeriesWaterfallHook } from 'tapable';
import type { CallAnswer, Draft } from '../evidence/draft.ts';
import { isFailure, messageOf, toolFailure } from '../plugin/failure.ts';
import type { CallInfo, Hooks, Tool } from '../plugin/manifest.ts';
import type { EvidenceRecord } from '../plugin/record.ts';

export type Reply = Record<string, unknown>;

/** What the host's own taps see of a call. A plugin's taps get a copy of `info`. */
export interface HookedCall {
  info: CallInfo;
  tool: Tool;
  draft: Draft;
}

/** The host's taps come after every plugin's: what is stored or sent is final. */
export const LAST = 100;

export function createHooks() {
  return Object.freeze({
    check: new AsyncSeriesHook<[HookedCall]>(['call']),
    lookup: new AsyncSeriesBailHook<[HookedCall], CallAnswer | undefined>(['call']),
    record: new AsyncSeriesHook<[EvidenceRecord, HookedCall, CallAnswer]>(['record', 'call', 'outcome']),
    cap: new AsyncSeriesWaterfallHook<[Reply, EvidenceRecord]>(['reply', 'record']),
    spawn: new AsyncSeriesHook<[{ argv: string[]; cwd: string; tool: string }]>(['process']),
  });
}

export type HookTable = ReturnType<typeof createHooks>;

/** Taps a plugin's hooks. They run only while it is ready, get copies, and are named in any error. */
export function tapPlugin(
  table: HookTable,
  plugin: string,
  hooks: Hooks,
  isReady: (tool?: string) => Promise<boolean>,
): void {
  const blame = (hook: string, error: unknown) =>
    `The ${hook} hook of the plugin ${plugin} failed: ${messageOf(error)}`;
  const refusal = (hook: string, reason: unknown) => {
    const fix = isFailure(reason) ? reason.fix : `Change the call, or switch off the plugin ${plugin}.`;
    return toolFailure('REFUSED', `Refused by the ${hook} hook of the plugin ${plugin}: ${messageOf(reason)}`, fix);
  };
  const attempt = async <Value>(
    run: () => Value | Promise<Value>,
    failed: (error: unknown) => Value,
    tool?: string,
  ) => {
    if (!(await isReady(tool))) return undefined;
    try {
      return await run();
    } catch (error) {
      return failed(error);
    }
  };
  const refuse = (hook: string) => (error: unknown) => {
    throw refusal(hook, error);
  };
  const { check, lookup, record, cap, spawn } = hooks;

  if (check) {
    table.check.tapPromise(plugin, async ({ info }) => {
      const reason = await attempt(() => check(structuredClone(info)), refuse('check'));
      if (reason) throw refusal('check', reason);
    });
  }
  if (lookup) {
    table.lookup.tapPromise(plugin, async ({ info, draft }) => {
      const answer = await attempt(
        () => lookup(structuredClone(info)),
        (error) => void draft.limitations.add(blame('lookup', error)),
      );
      if (answer)
        draft.limitations.add(`The lookup hook of the plugin ${plugin} gave this answer; the tool did not run.`);
      // tapable would take null for an answer.
      return answer ?? undefined;
    });
  }
  if (record) {
    table.record.tapPromise(plugin, async (finished, { info }) => {
      await attempt(
        () => record(structuredClone(finished), structuredClone(info)),
        (error) => void finished.limitations.push(blame('record', error)),
      );
    });
  }
  if (cap) {
    table.cap.tapPromise(plugin, async (reply, finished) => {
      const failed = (error: unknown) => ({ ...reply, limitations: [...finished.limitations, blame('cap', error)] });
      return (await attempt(() => cap(structuredClone(reply), structuredClone(finished)), failed)) ?? reply;
    });
  }
  if (spawn) {
    table.spawn.tapPromise(plugin, async (started) => {
      await attempt(() => spawn(structuredClone(started)), refuse('spawn'), started.tool);
    });
  }
}
