import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { DiskLedger } from '../../evidence/ledger.ts';
import { toolFailure } from '../../plugin/failure.ts';
import { reportPage } from '../../report/page.ts';
import { loadSettings } from '../../settings/settings.ts';
import { isFile } from '../../util/signature.ts';
import { writeAtomically } from '../../util/store.ts';
import { counted } from '../../util/wording.ts';
import { defineCommand, text } from '../command.ts';
import { EXIT, harmless, print } from '../output.ts';

const DEFAULT_LIMIT = 200;

export const run = defineCommand<{ evidenceId: string; output: string; limit: number }>({
  name: 'report',
  description:
    'Write a record and all it rests on, or the newest records of the ledger, as one self-contained HTML page.',
  flags: {
    evidenceId: text('The record. Default: the ledger'),
    output: { ...text('The file to write, or - for stdout (default ce-kit-report.html)'), 'x-aliases': ['out'] },
    limit: { type: 'integer', description: `Without an id: how many records (default ${DEFAULT_LIMIT})` },
  },
  positional: ['evidenceId'],
  async run({ evidenceId, output = 'ce-kit-report.html', limit = DEFAULT_LIMIT }, overrides) {
    const ledger = new DiskLedger((await loadSettings(overrides)).ledger);
    const { total, evidenceIds } = evidenceId ? { total: 1, evidenceIds: [evidenceId] } : ledger.list({ limit });
    if (total === 0)
      throw toolFailure(
        'NOT_FOUND',
        `There are no records in ${ledger.folder}.`,
        'Each project has its own ledger: run this where the calls were made.',
      );
    const { records, damaged } = ledger.withAncestors(evidenceIds);
    if (evidenceId && damaged.includes(evidenceId))
      throw toolFailure('TOOL_FAILED', `The record ${evidenceId} is damaged.`, 'Make the call again.');
    if (damaged.length > 0) process.stderr.write(`Left out, since they are damaged: ${damaged.join(', ')}.\n`);
    const cited = new Set(records.flatMap(({ derivedFrom }) => derivedFrom));
    const page = reportPage(
      ledger,
      records.filter((record) => !cited.has(record.evidenceId)),
      records,
    );
    if (output === '-') {
      print(page);
      return EXIT.ok;
    }
    const path = resolve(output);
    if (isFile(path) && !readFileSync(path, 'utf8').includes('<title>ce-kit: ')) {
      throw toolFailure('INVALID_INPUT', `${path} exists and is not a ce-kit report.`, 'Give --output another name.');
    }
    writeAtomically(path, page);
    const rest =
      total > evidenceIds.length
        ? ` ${total - evidenceIds.length} older ones are left out; raise --limit for them.`
        : '';
    print(harmless(`Wrote ${counted(records.length, 'record')} to ${path}.${rest}`));
    return EXIT.ok;
  },
});
