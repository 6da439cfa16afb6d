import { parseCache } from './model/cache.ts';

const PLANTED = '//Where it is\nCMAKE_HOME_DIRECTORY:INTERNAL=/a b\n# NOT_SET:BOOL=ON\n';

/** It runs no CMake, since the queries need none and every compile waits for this. */
export function selfTest(): string {
  const cache = parseCache(PLANTED);
  if (cache.get('CMAKE_HOME_DIRECTORY')?.value !== '/a b' || cache.size !== 1)
    throw new Error('a planted cache was misread');
  return 'read the entry of a planted cache, and passed over a comment';
}
