import { readFileSync } from 'node:fs';
import { toolFailure } from 'ce-kit/plugin';
import { functionsOfIr, type Ir, type Subject } from 'ce-kit/toolchain';

/** The user's level stays, since the front end emits other IR for each: `optnone` at -O0, type tags above it. */
export async function emitIr(subject: Subject, form = 'llvm-ir'): Promise<Ir> {
  if (form !== 'llvm-ir')
    throw toolFailure('INVALID_INPUT', `${subject.compiler.name} has no IR called ${form}.`, 'It has llvm-ir.');
  const { path } = await subject.compile('ir', ['-Xclang', '-disable-llvm-passes']);
  const text = readFileSync(path, 'utf8');
  return { form: 'llvm-ir', extension: '.ll', text, functions: functionsOfIr(text) };
}
