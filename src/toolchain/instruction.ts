const PREFIX = /^(?:(?:lock|rep\w{0,2}|notrack|bnd|data16|rex64|\{\w+\})[\s;]+)*/i;

/** An instruction's mnemonic in lower case, without prefixes such as `lock`, and the rest of it. */
export function splitInstruction(code: string): { mnemonic: string; operands: string } {
  const bare = code.replace(PREFIX, '') || code;
  const end = bare.search(/[\s;]|$/);
  return { mnemonic: bare.slice(0, end).toLowerCase(), operands: bare.slice(end).trim() };
}
