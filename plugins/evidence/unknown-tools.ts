import { type Answer, defineTool, type Ledger, RUNS, toolFailure, z } from 'ce-kit/plugin';
import { allUnknowns, opened, openingSchema, type Unknown, unknownSchema, updated, updateSchema } from './unknowns.ts';

const resultSchema = z.object({ unknown: unknownSchema });
const evidenceOf = (unknown: Unknown): string[] => [...unknown.supportingEvidence, ...unknown.contradictingEvidence];

function answerWith(ledger: Ledger, unknown: Unknown): Answer<{ unknown: Unknown }> {
  // Throws for an id that does not exist.
  for (const evidenceId of evidenceOf(unknown)) ledger.get(evidenceId);
  return {
    summary: `${unknown.unknownId} is ${unknown.status}: ${unknown.question}`,
    result: { unknown },
    derivedFrom: [...unknown.history.slice(0, -1), ...evidenceOf(unknown)],
  };
}

export const recordUnknown = defineTool({
  name: 'record_unknown',
  description: 'Write down an open question, with the ids of the records for and against it.',
  annotations: RUNS,
  positional: ['question'],
  inputSchema: openingSchema,
  resultSchema,
  run: (input, ctx) => answerWith(ctx.ledger, opened(ctx.evidenceId, input)),
});

export const updateUnknown = defineTool({
  name: 'update_unknown',
  description: 'Add evidence or a note to an open question, or resolve it, which needs a resolution and evidence.',
  annotations: RUNS,
  positional: ['unknownId'],
  inputSchema: updateSchema,
  resultSchema,
  run(input, ctx) {
    const before = allUnknowns(ctx).get(input.unknownId);
    if (!before)
      throw toolFailure('NOT_FOUND', `There is no unknown "${input.unknownId}".`, 'list_evidence gives the open ones.');
    const unknown = updated(before, ctx.evidenceId, input);
    if (unknown.status === 'open' && input.resolution)
      throw toolFailure(
        'INVALID_INPUT',
        'A resolution is given, but the question stays open.',
        'Give "status": resolved or wont_resolve.',
      );
    if (unknown.status !== 'open' && !unknown.resolution?.trim())
      throw toolFailure('INVALID_INPUT', 'Closing a question needs a reason.', 'Give "resolution".');
    if (unknown.status === 'resolved' && evidenceOf(unknown).length === 0) {
      throw toolFailure(
        'INVALID_INPUT',
        'Resolving a question needs evidence.',
        'Give "addSupportingEvidence" or "addContradictingEvidence".',
      );
    }
    return answerWith(ctx.ledger, unknown);
  },
});
