export interface Directives {
  /** The names between quotes or angle brackets, in every branch of every conditional. */
  names: string[];
  /** It also includes something that only the preprocessor can name, as in `#include CONFIG_FILE`. */
  computed: boolean;
}

const DIRECTIVE = /#[ \t]*(?:include_next|include|import|embed)\b[ \t]*(?:"([^"\n]{1,1024})"|<([^>\n]{1,1024})>)?/g;
const LINE_START = /(^|\n|\*\/|\xef\xbb\xbf)[ \t]*$/;
const LOOK_BACK = 200;

/** A project's own macro for it, such as `MY_HAS_INCLUDE`, counts too. */
const PROBE = /has_include\w{0,9}\s{0,9}\(\s{0,9}[<"]([^>"\n]{1,1024})/gi;
const HIDDEN_PROBE = /has_include\w{0,9}\s{0,9}\(\s{0,9}\w|__has_embed\s{0,9}\(/i;
/** Its argument is the macro's own parameter, so the name is seen where the macro is used. */
const PROBE_WRAPPER = /^\s{0,40}#\s{0,40}define\s{1,40}\w{0,80}has_include\w{0,9}\(/i;

const spliced = (source: string): string => source.replace(/\\\r?\n/g, '');
const decoded = (name: string): string => Buffer.from(name, 'latin1').toString();

/** What a source's text says it includes. It errs towards too much: a directive inside a block comment counts. */
export function parseDirectives(source: string): Directives {
  const text = spliced(source);
  const found: Directives = { names: [], computed: false };
  for (const { 1: quoted, 2: angled, index } of text.matchAll(DIRECTIVE)) {
    if (!LINE_START.test(text.slice(Math.max(0, index - LOOK_BACK), index))) continue;
    const name = quoted ?? angled;
    if (name) found.names.push(decoded(name));
    else found.computed = true;
  }
  return found;
}

/** The headers that a text asks about without reading them, or nothing if a macro hides the name of one. */
export function probedHeaders(source: string): string[] | undefined {
  if (!/has_(include|embed)/i.test(source)) return [];
  const text = spliced(source);
  const hides = (line: string) => /^\s*#/.test(line) && HIDDEN_PROBE.test(line) && !PROBE_WRAPPER.test(line);
  return text.split('\n').some(hides) ? undefined : [...text.matchAll(PROBE)].map(([, name = '']) => decoded(name));
}

/** `parseDirectives`, with the probed headers among the names, since it matters whether they exist. */
export function headersNamedIn(source: string): Directives & { probes: string[] | undefined } {
  const { names, computed } = parseDirectives(source);
  const probes = probedHeaders(source);
  return { names: [...names, ...(probes ?? [])], computed, probes };
}
