import { z } from 'zod';

const text = (description: string) => z.string().optional().describe(description);

/** Only for tools that build, since these start the project's own programs. */
export const buildArguments = {
  buildSystem: text('Which to use where several could: cmake, meson, cargo, make, autotools, command'),
  buildCommand: text('Builds it, such as "make all". Words joined by &&, with no shell'),
  testCommand: text('Runs its tests, such as "make check"'),
};
