export interface Directives {
  /** The names between quotes or angle brackets, in every branch of every conditional. */
  names: string[];
  /** It also includes something that only the preprocessor can name, as in `#include CONFIG_FILE`. */
  computed: boolean;
}

const DIRECTIVE = /#[ \t]*(?:include_next|include|import|embed)\b[ \t]*(?:"([^"\n]{1,1024})"|<([^>\n]{1,1024})>)?/g;
const LINE_START = /(^|\n|\*\/|\xef\xbb\xbf)[ \t]*$/;
const LOOK_BACK = 200;

/** What a source's text says it includes. It errs towards too much: a directive inside a block comment counts. */
export function parseDirectives(source: string): Directives {
  const text = source.replace(/\\\r?\n/g, '');
  const found: Directives = { names: [], computed: false };
  for (const { 1: quoted, 2: angled, index } of text.matchAll(DIRECTIVE)) {
    if (!LINE_START.test(text.slice(Math.max(0, index - LOOK_BACK), index))) continue;
    const name = quoted ?? angled;
    if (name) found.names.push(Buffer.from(name, 'latin1').toString());
    else found.computed = true;
  }
  return found;
}
