/** What Rust's test harness says at the end of a run. */
export interface Report {
  passed: number;
  failed: number;
  ignored: number;
  /** The output of each failed test, by name. */
  failures: Map<string, string>;
}

const SUMMARY = /^test result: (?:ok|FAILED)\. (\d+) passed; (\d+) failed; (\d+) ignored; .*$/gm;
const FAILURES = '\nfailures:\n';

/** The answer to `--list`. Benchmarks run once as tests. */
export const parseList = (stdout: string): string[] =>
  stdout.split('\n').flatMap((line) => /^(.+): (?:test|benchmark)\r?$/.exec(line)?.[1] ?? []);

function failuresIn(part: string): [string, string][] {
  const listAt = part.lastIndexOf(FAILURES);
  const names = listAt === -1 ? [] : part.slice(listAt + FAILURES.length).split('\n');
  const outputs = part.slice(0, listAt).split(/^---- (.+) stdout ----$/m);
  const outputOf = (name: string) => {
    const at = outputs.findIndex((piece, index) => index % 2 === 1 && piece === name);
    return at === -1 ? '' : (outputs[at + 1] ?? '').trim();
  };
  return names.filter((line) => line.startsWith('    ')).map((line) => [line.slice(4), outputOf(line.slice(4))]);
}

/**
 * One report for each harness that ran to its end; rustdoc may start several. The lines for single tests are not read,
 * since whatever a test's children print lands in the middle of them.
 */
export function parseReports(stdout: string): Report[] {
  let start = 0;
  return [...stdout.matchAll(SUMMARY)].map(({ 1: passed, 2: failed, 3: ignored, index }) => {
    const part = stdout.slice(start, index);
    start = index;
    const failures = new Map(Number(failed) > 0 ? failuresIn(part) : []);
    return { passed: Number(passed), failed: Number(failed), ignored: Number(ignored), failures };
  });
}
