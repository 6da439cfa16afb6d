import type { Slot } from 'ce-kit/plugin';
import type { CMakeService } from '../cmake-fileapi/service.ts';
import type { CTestService } from './service.ts';

export const CMAKE_SERVICE: Slot<CMakeService> = { name: 'cmake-builds' };
export const CTEST_SERVICE: Slot<CTestService> = { name: 'ctest-suites' };
