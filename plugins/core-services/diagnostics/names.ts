/** A demangled name in its parts: `int ns::Box<T>::get(long) const` has the path `ns::Box::get`, and `get` is its base. */
export interface Name {
  path: string;
  base: string;
  /** From the parenthesis on. Empty for a variable, and for a name of C. */
  parameters: string;
  isTemplate: boolean;
}

const BUILT_IN =
  /^(std|const|volatile|unsigned|signed|char|short|int|long|bool|float|double|void|operator|new|delete|basic_\w+|char_traits|allocator|__\w+)$/;

/** GNU's and LLVM's demanglers differ in their spaces. */
export const isSameName = (a: string, b: string): boolean => a.replaceAll(' ', '') === b.replaceAll(' ', '');

export function splitName(demangled: string): Name {
  const text = demangled.replace(/\(anonymous namespace\)::|\[abi:\w+\]|^(vtable|typeinfo|VTT) for /g, '');
  const operator = /\boperator(\(\)|[^\w\s(]+| [^(]+)/.exec(text);
  let [path, depth, isTemplate, at] = ['', 0, false, 0];
  for (; at < text.length && (depth > 0 || text[at] !== '('); at++) {
    if (at === operator?.index && depth === 0) {
      path += operator[0];
      at += operator[0].length - 1;
    } else if (text[at] === '<') [depth, isTemplate] = [depth + 1, true];
    else if (text[at] === '>') depth--;
    // What comes before a space is a return type.
    else if (depth === 0) path = text[at] === ' ' && text[at + 1] !== '<' ? '' : path + text[at]?.trim();
  }
  return { path, base: path.split('::').at(-1) as string, parameters: text.slice(at), isTemplate };
}

/** A word that both the symbol's mangled name and the source of its definition hold. */
export function wordOf(demangled: string): string {
  const { base } = splitName(demangled);
  if (!base.startsWith('operator')) return base.replace('~', '');
  return demangled.match(/[A-Za-z_]\w*/g)?.find((word) => !BUILT_IN.test(word)) ?? 'operator';
}

/** The first virtual function that a class declares and does not define in place, which decides where its vtable goes. */
export function keyFunctionIn(source: string, className: string): string | undefined {
  const code = source.replace(/\/\*[\s\S]*?\*\/|\/\/.*/g, ' ');
  const head = new RegExp(`\\b(?:class|struct)\\s+(?:\\w+\\s+)?${className}\\b[^;{]{0,300}\\{`).exec(code);
  if (!head) return undefined;
  let [depth, member] = [1, ''];
  for (const character of code.slice(head.index + head[0].length)) {
    depth += Number(character === '{') - Number(character === '}');
    if (depth === 0) return undefined;
    if (depth > 1 || character === '}') member = '';
    else if (character !== ';') member += character;
    else if (/\b(virtual|override|final)\b/.test(member) && !/\binline\b|=\s*(0|default|delete)\s*$/.test(member))
      return /(~?\w+)\s*\(/.exec(member)?.[1];
    else member = '';
  }
  return undefined;
}
