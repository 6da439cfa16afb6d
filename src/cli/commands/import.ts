import { readFileSync } from 'node:fs';
import { refusal } from '../../evidence/archive.ts';
import { type Imported, importBundle } from '../../evidence/import.ts';
import { DiskLedger } from '../../evidence/ledger.ts';
import { toolFailure } from '../../plugin/failure.ts';
import { loadSettings } from '../../settings/settings.ts';
import { isFile, sha256 } from '../../util/signature.ts';
import { counted } from '../../util/wording.ts';
import { defineCommand, text, texts, toggle } from '../command.ts';
import { EXIT, harmless, print, printJson } from '../output.ts';

export const run = defineCommand<{ file: string[]; sha256: string; json: boolean }>({
  name: 'import',
  description: "Merge evidence bundles into this project's ledger. Nothing in them is run.",
  flags: {
    file: texts('Bundles made by export_evidence_bundle'),
    sha256: text('The hash that the export printed, to prove that this is the same file'),
    json: toggle('Print what was imported as JSON'),
  },
  positional: ['file'],
  async run({ file: paths = [], sha256: expected, json }, overrides) {
    if (paths.length === 0) throw toolFailure('INVALID_INPUT', 'Name a bundle.', 'ce-kit import FILE');
    const missing = paths.find((path) => !isFile(path));
    if (missing) throw toolFailure('NOT_FOUND', `There is no file ${missing}.`, 'Check the path.');
    if (expected && paths.some((path) => sha256(readFileSync(path)) !== expected.toLowerCase()))
      throw refusal('its SHA-256 is not the one given');

    const ledger = new DiskLedger((await loadSettings(overrides)).ledger);
    const bundles: Imported[] = [];
    for (const path of paths) {
      const imported = await importBundle(ledger, path);
      bundles.push(imported);
      const { added, alreadyThere, sources } = imported;
      const newest = added.length > 0 ? ` The newest is ${added.at(-1)}.` : '';
      if (!json)
        print(
          harmless(
            `${path}: added ${counted(added.length, 'record')} and ${counted(sources, 'source file')}; ${alreadyThere.length} were there already.${newest}`,
          ),
        );
    }
    if (json) printJson({ bundles });
    return EXIT.ok;
  },
});
