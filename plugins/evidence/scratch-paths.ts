/** The part of a path that is one server's scratch space, which is gone once its call ends. */
export const SCRATCH_ROOT = /^\/.*?\/ce-kit-[A-Za-z0-9]{6}(?=\/[0-9a-f]{16}(\/|$))/;
