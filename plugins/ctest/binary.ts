import type { BinarySpec } from 'ce-kit/plugin';

export const CTEST: BinarySpec = {
  names: ['ctest'],
  version: '>=3.14',
  install: { linux: 'apt install cmake', darwin: 'brew install cmake', win32: 'winget install Kitware.CMake' },
};
