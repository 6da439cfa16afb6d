import { definePlugin } from 'ce-kit/plugin';
import { environmentReport } from './environment-report.ts';
import { exportEvidenceBundle } from './export-evidence-bundle.ts';
import { inspectEvidenceView } from './inspect-evidence-view.ts';
import { cancelJob, waitJob } from './jobs.ts';
import { listEvidence } from './list-evidence.ts';
import { prompts } from './prompts.ts';
import { replayEvidence } from './replay-evidence.ts';
import { recordUnknown, updateUnknown } from './unknown-tools.ts';

export default definePlugin({
  name: 'evidence',
  version: '0.2.0',
  description: 'The ledger, jobs, and what works on this machine',
  tools: [
    environmentReport,
    inspectEvidenceView,
    listEvidence,
    recordUnknown,
    updateUnknown,
    exportEvidenceBundle,
    replayEvidence,
    waitJob,
    cancelJob,
  ],
  prompts,
});
