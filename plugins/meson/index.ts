import { definePlugin, provide } from 'ce-kit/plugin';
import { PROJECTS } from 'ce-kit/toolchain';
import { MESON } from './build.ts';
import { mesonSystem, NAME } from './provider.ts';
import { parseTestLog } from './test-log.ts';

const PLANTED = '{"name":"p:unit / a","result":"OK"}\n{"name":"p / b","result":"FAIL","returncode":3}\n';

/** It runs no Meson, since the queries need none and every compile waits for this. */
function selfTest(): string {
  const [good, bad] = parseTestLog(PLANTED, ['a', 'b']);
  if (good?.outcome !== 'passed' || bad?.name !== 'b' || bad.outcome !== 'failed')
    throw new Error('a planted test log was misread');
  return 'told the failure in a planted test log from the pass';
}

export default definePlugin({
  name: NAME,
  version: '0.2.0',
  description: "Meson projects: their flags, targets and tests, from Meson's introspection files",
  binaries: { meson: { ...MESON, optional: true } },
  selfTest,
  provides: provide(PROJECTS, mesonSystem),
});
