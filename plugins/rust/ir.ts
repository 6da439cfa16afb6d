import { readFileSync } from 'node:fs';
import { toolFailure } from 'ce-kit/plugin';
import { functionsOfIr, type Ir, type IrFunction, type Subject } from 'ce-kit/toolchain';

/** MIR has no symbols, so a function goes by its path. Each ends with a lone brace at the left margin. */
export function functionsOfMir(text: string): IrFunction[] {
  return text.split(/^(?=fn )/m).flatMap((piece) => {
    const symbol = /^fn ([^(\n]+)\(/.exec(piece)?.[1];
    const end = piece.indexOf('\n}');
    return symbol && end !== -1 ? [{ symbol, text: `${piece.slice(0, end)}\n}\n` }] : [];
  });
}

export async function emitIr(subject: Subject, form = 'llvm-ir'): Promise<Ir> {
  const emit = async (flags: string[]) => readFileSync((await subject.compile('ir', flags)).path, 'utf8');
  if (form === 'llvm-ir') {
    const text = await emit(['-C', 'no-prepopulate-passes']);
    return { form, extension: '.ll', text, functions: functionsOfIr(text) };
  }
  if (form !== 'mir') throw toolFailure('INVALID_INPUT', `rustc has no ${form}.`, 'Ask for llvm-ir or mir.');
  const text = await emit(['--emit=mir']);
  return { form, extension: '.mir', text, functions: functionsOfMir(text) };
}
