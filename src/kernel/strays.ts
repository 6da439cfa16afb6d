import { AsyncLocalStorage } from 'node:async_hooks';
import { messageOf, type ToolFailure, toolFailure } from '../plugin/failure.ts';
import type { Answer } from '../plugin/record.ts';
import { asJson } from '../util/text.ts';
import type { Call } from './call.ts';

const STATUSES = ['ok', 'inconclusive', 'unavailable'];
const LISTS = ['observed', 'inferred', 'unknowns', 'limitations', 'coverage', 'derivedFrom'] as const;

const current = new AsyncLocalStorage<Call>();

export const pluginFault = (message: string): ToolFailure =>
  toolFailure(
    'INTERNAL',
    message,
    'This is a fault in a plugin. Run it with CE_KIT_DEBUG=1, or switch the plugin off.',
  );

/** Ties to a call whatever its work starts. That slows every promise, so it is done only beside outside plugins. */
export const onBehalfOf = <Value>(call: Call, work: () => Value): Value => current.run(call, work);

/** Ends the call whose timer, callback or forgotten promise threw. False when there is no such call any more. */
export function blameStray(error: unknown): boolean {
  const call = current.getStore();
  if (!call || call.signal.aborted) return false;
  call.fail(pluginFault(`${call.draft.operation} threw outside its own flow: ${messageOf(error)}`));
  return true;
}

/** An answer as a record can hold it. Throws for one that would damage the ledger or a reply. */
export function checkedAnswer<Given extends Pick<Answer, (typeof LISTS)[number]> & { status?: string }>(
  given: Given,
  who: string,
): Given {
  const { value: answer, fault } = asJson(given);
  if (!answer) throw pluginFault(`${who} returned what JSON cannot hold: ${fault}`);
  const notList = LISTS.find((name) => !Array.isArray(answer[name] ?? []));
  if (notList) throw pluginFault(`${who} returned a "${notList}" that is not a list.`);
  if (![...STATUSES, 'error'].includes(answer.status ?? 'ok'))
    throw pluginFault(`${who} returned a status that is none of ${STATUSES.join(', ')}.`);
  return answer;
}
