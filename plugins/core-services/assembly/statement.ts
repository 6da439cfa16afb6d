import type { AsmLine } from 'ce-kit/toolchain';

const DATA =
  /^\.(?:asci[iz]|string\d*|base64|[1248]?byte|short|value|half|[dhqx]?word|int|long|quad|octa|single|float|double|zero|space|skip|fill|[su]leb128|inst(?:\.[nw])?|insn|incbin)(?![\w.])/;
const LABEL = /^(?:"([^"]+)"|([\p{L}\w.$@?]+)):(?!:)/u;
const ALIAS = /^(?:\.(?:set|equ|equiv|thumb_set)\s+("[^"]+"|[^\s,]+)\s*,|([\w.$]+)\s*=(?!=))/;
const NAME = /"((?:[^"\\]|\\.)*)"?|\$?[\p{L}_.][\p{L}\w.$]*|\d\w*/gu;
const STRING_DATA = /^\.(?:asci|string|base64|incbin)/;

/** `;` starts a comment on some targets and parts two statements on the rest, so the caller must say which. */
function withoutComment(text: string, semicolons: boolean): string {
  let quoted = false;
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (quoted) {
      if (char === '\\') index++;
      else quoted = char !== '"';
    } else if (char === '"') quoted = true;
    else if (char === '#' || char === '@') {
      // Followed by anything else they mark an immediate or a relocation.
      if (index === 0 || ' \t#,'.includes(text[index + 1] ?? ' ')) return text.slice(0, index).trimEnd();
    } else if ((char === '/' && text[index + 1] === '/') || (char === ';' && semicolons))
      return text.slice(0, index).trimEnd();
  }
  return text;
}

export const unquoted = (name: string): string => (name.startsWith('"') ? name.slice(1, -1) : name);

/** Classifies one line. A label with a statement after it gives two. */
export function readStatements(text: string, semicolons: boolean, into: AsmLine[]): void {
  let rest = text;
  let code = withoutComment(text.trim(), semicolons);
  for (let label = code.includes(':') && LABEL.exec(code); label; label = LABEL.exec(code)) {
    code = code.slice(label[0].length).trimStart();
    into.push({ kind: 'label', text: code ? label[0] : rest.trimStart(), code: label[0], name: label[1] ?? label[2] });
    if (!code) return;
    rest = `\t${code}`;
  }
  if (!code || (code.startsWith('/*') && code.endsWith('*/'))) {
    into.push({ kind: rest.trim() ? 'comment' : 'blank', text: rest, code: '' });
    return;
  }
  const alias = ALIAS.exec(code);
  if (alias) into.push({ kind: 'alias', text: rest, code, name: unquoted(alias[1] ?? alias[2] ?? '') });
  else into.push({ kind: code[0] !== '.' ? 'instruction' : DATA.test(code) ? 'data' : 'directive', text: rest, code });
}

/** Every word of a statement that could name a symbol. Registers and mnemonics are among them. */
export function namesIn({ kind, code }: AsmLine): string[] {
  if (kind === 'label' || STRING_DATA.test(code)) return [];
  const names = (code.match(NAME) ?? []).map(unquoted);
  // `$` marks an immediate on x86, and begins a label on MIPS.
  return code.includes('$') ? [...names, ...names.map((name) => name.replace(/^\$/, ''))] : names;
}
