import { answerOfError, type CallAnswer } from '../evidence/draft.ts';
import type { HookedCall } from '../hooks/hooks.ts';
import { toolFailure } from '../plugin/failure.ts';
import type { EvidenceRecord } from '../plugin/record.ts';
import { accept } from '../schema/validate.ts';
import { asJson, isObject } from '../util/text.ts';
import type { Call } from './call.ts';
import { contextFor, debugLog } from './context.ts';
import type { Host } from './host.ts';
import { probeOf } from './probe.ts';
import type { Entry } from './registry.ts';
import { checkedAnswer, onBehalfOf } from './strays.ts';

async function requireReady(host: Host, { tool, plugin, annotations }: Entry, call: Call): Promise<void> {
  if (host.settings.host.readOnly && !annotations.readOnlyHint) {
    throw toolFailure(
      'REFUSED',
      `${tool.name} builds, runs or writes, and ce-kit is read-only here.`,
      'Start it without --read-only, and without readOnly in the config.',
    );
  }
  // A self-test may call its own plugin's tools.
  if (call.proving === plugin.manifest.name) return;
  const { obstacle, blocked } = await probeOf(host, plugin);
  const { detail, fix } = obstacle ?? blocked[tool.name] ?? {};
  if (detail && fix) throw toolFailure('UNAVAILABLE', `${tool.name} is unavailable. ${detail}`, fix);
}

async function answer(host: Host, entry: Entry, given: unknown, call: Call, hooked: HookedCall): Promise<CallAnswer> {
  const { tool, plugin, alias } = entry;
  const who = `The tool ${tool.name} of the plugin ${plugin.manifest.name}`;
  await requireReady(host, entry, call);
  const translated = alias?.translate && isObject(given) ? await alias.translate(given) : given;
  const input = await accept(translated, tool.inputSchema, 'argument');
  call.draft.input = structuredClone(input);
  hooked.info.input = call.draft.input;
  if (typeof input.timeoutS === 'number') call.limitTo(input.timeoutS);
  else if (!plugin.builtIn) {
    const { processS } = host.settings.limits;
    const fix = 'Give timeoutS if the tool takes it, raise limits.processS, or have the tool call ctx.progress.';
    call.limitSilenceTo(
      processS,
      toolFailure('INTERNAL', `${who} hangs: it showed no sign of work for ${processS} s.`, fix),
    );
  }

  await host.hooks.check.promise(hooked);
  call.signal.throwIfAborted();
  const outcome =
    (await host.hooks.lookup.promise(hooked)) ?? (await tool.run(input as never, await contextFor(host, plugin, call)));
  if (typeof outcome?.summary !== 'string') throw new Error(`${who} returned no summary.`);
  return host.registry.hasOutsidePlugins ? checkedAnswer(outcome, who) : outcome;
}

/** One call from input to record. Whatever goes wrong becomes the record's error; this never rejects. */
export async function invoke(host: Host, entry: Entry, given: unknown, call: Call): Promise<EvidenceRecord> {
  const { tool, plugin, annotations } = entry;
  const { draft } = call;
  draft.input = isObject(given) ? given : {};
  const info = {
    tool: tool.name,
    plugin: plugin.manifest.name,
    input: draft.input,
    annotations,
    origin: call.options.origin,
  };
  const hooked: HookedCall = { info, tool, draft };

  let outcome: CallAnswer;
  let record: EvidenceRecord;
  try {
    const work = () => answer(host, entry, given, call, hooked);
    outcome = await call.unlessStuck(host.registry.hasOutsidePlugins ? onBehalfOf(call, work) : work());
    record = outcome.relay ?? draft.toRecord(outcome);
  } catch (error) {
    debugLog(host, (error as Error)?.stack ?? String(error));
    outcome = answerOfError(call.signal.aborted ? call.signal.reason : error, asJson(call.partial).value);
    const { skippedKeys } = host.settings.host;
    if (skippedKeys.length > 0)
      draft.limitations.add(`These config keys are skipped until you run "ce-kit trust": ${skippedKeys.join(', ')}.`);
    record = draft.toRecord(outcome);
  } finally {
    call.end();
  }
  if (call.proving) return { ...record, stored: false };
  if (!outcome.relay) await host.hooks.record.promise(record, hooked, outcome);
  return record;
}
