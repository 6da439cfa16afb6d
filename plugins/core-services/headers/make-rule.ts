/** The prerequisites of the first rule in a dependency file, as `cc -M` writes it. */
export function parseMakeRule(text: string): string[] {
  const rule = text.replace(/\\\r?\n/g, ' ').split(/\r?\n/, 1)[0] ?? '';
  // A colon that ends the target is followed by a space, unlike that of a drive letter.
  const colon = rule.search(/:(\s|$)/);
  if (colon === -1) return [];
  return rule
    .slice(colon + 1)
    .split(/(?<!\\)[ \t]/)
    .filter(Boolean)
    .map((word) => word.replace(/\\([ \t#])|\$(\$)/g, '$1$2'));
}
