const calls = (declaration, call) => `${declaration}\nint main(int argc, char **) {\n  return ${call};\n}\n`;
const edit = (file, from, to) => (files) => ({ [file]: files[file].replace(from, to) });

/**
 * A planted link error for each cause, as a small project. `build` is the rest of its CMakeLists.txt, `fix` is what the
 * answer has to say, and `mend` does just that.
 */
export const LINKS = {
  'a system library': {
    cause: 'not-linked',
    files: { 'main.c': '#include <math.h>\nint main(int argc, char **argv) {\n  return cbrt(argc);\n}\n' },
    build: 'add_executable(app main.c)',
    fix: /^Add -lm /,
    mend: edit('CMakeLists.txt', /$/, 'target_link_libraries(app -lm)\n'),
  },
  "a library of the project's that is not built yet": {
    cause: 'not-linked',
    files: { 'main.cpp': calls('int area(int);', 'area(argc)'), 'shapes.cpp': 'int area(int a) { return a; }\n' },
    build: 'add_executable(app main.cpp)\nadd_library(shapes EXCLUDE_FROM_ALL shapes.cpp)',
    fix: /^Link app with the library shapes/,
    mend: edit('CMakeLists.txt', /$/, 'target_link_libraries(app shapes)\n'),
  },
  'a file that the build leaves out': {
    cause: 'not-linked',
    files: { 'main.cpp': calls('int area(int);', 'area(argc)'), 'shapes.cpp': 'int area(int a) { return a; }\n' },
    build: 'add_executable(app main.cpp)',
    fix: /^Add shapes.cpp to the sources of app/,
    mend: edit('CMakeLists.txt', 'main.cpp', 'main.cpp shapes.cpp'),
  },
  'no definition': {
    cause: 'not-defined',
    files: { 'main.cpp': calls('int never_written(int);', 'never_written(argc)') },
    build: 'add_executable(app main.cpp)',
    fix: /^Define it/,
    mend: edit('main.cpp', '(int);', '(int) { return 0; }'),
  },
  'C from C++': {
    cause: 'language-linkage',
    files: { 'main.cpp': calls('int area(int);', 'area(argc)'), 'shapes.c': 'int area(int a) { return a; }\n' },
    build: 'add_executable(app main.cpp shapes.c)',
    fix: /shapes.c defines it as C. Declare it extern "C"/,
    mend: edit('main.cpp', 'int area', 'extern "C" int area'),
  },
  'another parameter': {
    cause: 'signature-mismatch',
    files: { 'main.cpp': calls('int area(int);', 'area(argc)'), 'shapes.cpp': 'int area(long a) { return a; }\n' },
    build: 'add_executable(app main.cpp shapes.cpp)',
    fix: /shapes.cpp defines area\(long\)/,
    mend: edit('shapes.cpp', 'long', 'int'),
  },
  'an archive before its user': {
    cause: 'link-order',
    // lld looks back through archives, so it has no such error.
    linkers: ['bfd', 'gold'],
    files: {
      'main.cpp': calls('int upper(int);', 'upper(argc)'),
      'upper.cpp': 'int lower(int);\nint upper(int a) {\n  return lower(a);\n}\n',
      'lower.cpp': 'int lower(int a) { return a; }\n',
    },
    build:
      'add_library(upper upper.cpp)\nadd_library(lower lower.cpp)\nadd_executable(app main.cpp)\ntarget_link_libraries(app lower upper)',
    fix: /^Put liblower.a after libupper.a/,
    mend: edit('CMakeLists.txt', 'app lower upper', 'app upper lower'),
  },
  'hidden visibility': {
    cause: 'hidden',
    files: { 'main.cpp': calls('int area(int);', 'area(argc)'), 'shapes.cpp': 'int area(int a) { return a; }\n' },
    build:
      'add_library(shapes SHARED shapes.cpp)\ntarget_compile_options(shapes PRIVATE -fvisibility=hidden)\nadd_executable(app main.cpp)\ntarget_link_libraries(app shapes)',
    fix: /libshapes.so defines it but does not export it. Mark it __attribute__\(\(visibility\("default"\)\)\)/,
    mend: edit('shapes.cpp', 'int area', '__attribute__((visibility("default"))) int area'),
  },
  'a template in a source file': {
    cause: 'template-not-instantiated',
    files: {
      'main.cpp': calls('template <class T> T twice(T);', 'twice(argc)'),
      'twice.cpp': 'template <class T> T twice(T a) { return a + a; }\n',
    },
    build: 'add_executable(app main.cpp twice.cpp)',
    fix: /^Add "template int twice<int>\(int\);" to the end of twice.cpp/,
    mend: edit('twice.cpp', /$/, 'template int twice<int>(int);\n'),
  },
  'no key function': {
    cause: 'missing-key-function',
    files: { 'main.cpp': calls('struct Shape { virtual ~Shape() {} virtual int sides(); };', '!new Shape') },
    build: 'add_executable(app main.cpp)',
    fix: /^Define Shape::sides,/,
    mend: edit('main.cpp', /$/, 'int Shape::sides() { return 0; }\n'),
  },
  'a definition in a header': {
    cause: 'defined-twice',
    files: {
      'area.h': '\n\nint area(int a) { return a; }\n',
      'main.cpp': calls('#include "area.h"', 'area(argc)'),
      'other.cpp': '#include "area.h"\n',
    },
    build: 'add_executable(app main.cpp other.cpp)',
    fix: /its definition at area.h:3. Make it inline/,
    mend: edit('area.h', 'int area', 'inline int area'),
  },
};
