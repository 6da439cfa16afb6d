import { extname } from 'node:path';
import { z } from 'zod';
import { LANGUAGES, type Language, type Program } from './program.ts';

/** The usual extension comes first. */
export const EXTENSIONS: Record<Language, [string, ...string[]]> = {
  c: ['.c', '.i', '.h'],
  'c++': [
    '.cpp',
    '.cc',
    '.cxx',
    '.c++',
    '.C',
    '.ii',
    '.hpp',
    '.hh',
    '.hxx',
    '.CPP',
    '.cp',
    '.H',
    '.HPP',
    '.hp',
    '.h++',
    '.tcc',
  ],
  rust: ['.rs'],
  'llvm-ir': ['.ll', '.bc'],
};

export const languageOfFile = (path: string): Language | undefined =>
  LANGUAGES.find((language) => EXTENSIONS[language].includes(extname(path)));

export const languageSchema = z.enum(LANGUAGES).meta({
  'x-aliases': ['lang'],
  'x-spellings': {
    cpp: 'c++',
    cxx: 'c++',
    cc: 'c++',
    cplusplus: 'c++',
    rs: 'rust',
    llvm: 'llvm-ir',
    ir: 'llvm-ir',
    ll: 'llvm-ir',
    'llvm ir': 'llvm-ir',
  },
});

/** C++ if any file is, since that driver links them all. */
export const languageOf = ({ units }: Program): Language =>
  units.some(({ language }) => language === 'c++') ? 'c++' : units[0].language;

/** C or C++, for a compiler that takes the usual options of GNU C. */
export const isGnuC = ({ compiler, units }: Program): boolean =>
  compiler.takesGnuFlags === true && units.every(({ language }) => language === 'c' || language === 'c++');
