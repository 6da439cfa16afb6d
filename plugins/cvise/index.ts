import { definePlugin } from 'ce-kit/plugin';
import { OUTSIDE_REDUCERS } from './outside.ts';
import { reduceTestcase } from './reduce-testcase.ts';
import { proveReducer } from './self-test.ts';

export default definePlugin({
  name: 'cvise',
  version: '0.2.0',
  description: 'Test-case reduction: a built-in reducer, C-Vise, C-Reduce and llvm-reduce',
  binaries: OUTSIDE_REDUCERS,
  selfTest: proveReducer,
  tools: [reduceTestcase],
});
