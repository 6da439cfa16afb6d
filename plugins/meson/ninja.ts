/** A `build` statement of a Ninja file, with its escapes undone. */
export interface Edge {
  rule: string;
  outputs: string[];
  inputs: string[];
  variables: Record<string, string>;
}

const unescaped = (text: string): string => text.replace(/\$([$ :])/g, '$1');
const pathsIn = (text: string): string[] => {
  const words = text.match(/(?:\$.|[^$ ])+/gs) ?? [];
  const implicit = words.findIndex((word) => word === '|' || word === '||');
  return (implicit === -1 ? words : words.slice(0, implicit)).map(unescaped);
};

/** Only what Meson writes: no includes, and no variables in paths. Implicit inputs and outputs are left out. */
export function parseEdges(text: string): Edge[] {
  const edges: Edge[] = [];
  let current: Edge | undefined;
  for (const line of text.split(/\r?\n/)) {
    const [, outputs, rule = '', inputs = ''] = /^build ((?:\$.|[^$:])+): *(\S+)(.*)$/s.exec(line) ?? [];
    const [, name, value = ''] = /^ +(\w+) = ?(.*)$/s.exec(line) ?? [];
    if (outputs) {
      current = { rule, outputs: pathsIn(outputs), inputs: pathsIn(inputs), variables: {} };
      edges.push(current);
    } else if (name && current) current.variables[name] = unescaped(value);
    else current = undefined;
  }
  return edges;
}
