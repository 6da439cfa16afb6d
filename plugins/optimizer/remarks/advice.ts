import type { LoopObstacle } from 'ce-kit/toolchain';

/** What each obstacle means for the programmer, to follow "stays scalar because". */
export const ADVICE: Record<LoopObstacle, string> = {
  aliasing:
    'pointers in it may alias. If they never do, say so with restrict, or copy what the loop reads into locals first',
  dependence: 'an iteration may use what an earlier one wrote. Split the loop, or reorder the accesses',
  call: 'it calls a function that was not inlined. Make the body visible, or move the call out',
  trip_count:
    'its number of iterations is not known on entry. Remove early exits; if a store may alias the bound, copy the bound into a local',
  control_flow: 'it branches or exits early, or holds other loops. Turn branches into selections',
  float_order: 'vectors would reorder floating-point operations. Allow that only if other rounding is acceptable',
  cost: "the compiler's cost model expects no gain. Try -O3, or name the processor with -march",
  unsupported: 'the vectoriser gave up on an operation or access in it. The reasons name it',
};
