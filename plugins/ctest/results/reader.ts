import type { TestResult } from 'ce-kit/toolchain';
import { SaxesParser } from 'saxes';
import { detached } from '../../../src/util/file-memo.ts';
import { type Attributes, caseOf, countsAny, markFailed, markSkipped, SHORT, suiteFailure } from './junit.ts';

/** Read only for the one test that is asked about. */
export interface Details {
  command?: string;
  measurements: { name: string; type?: string; value: string }[];
  attachments: string[];
  output: string;
  encoding?: string;
  compression?: string;
}

export interface Entry {
  result: TestResult;
  details: Details;
  /** A failure that is no one test's. */
  isOfSuite?: boolean;
  /** Its place in the text, in UTF-16 units. */
  start: number;
  end: number;
}

const STATED: Record<string, keyof TestResult> = {
  'Execution Time': 'time',
  'Exit Code': 'exitCode',
  'Exit Value': 'exitValue',
  'Completion Status': 'completionStatus',
  'Fail Reason': 'failReason',
};
const RUN_FACTS = new Set(['StartDateTime', 'EndDateTime', 'StartTestTime', 'EndTestTime']);
const MAX_ERRORS = 50;

const isSuite = (name: string): boolean => name === 'testsuite' || name === 'testsuites';
const isFailure = (name: string): boolean => name === 'failure' || name === 'error';

function ctestOutcome({ status, completionStatus = '' }: TestResult): TestResult['outcome'] {
  if (status !== 'notrun') return status;
  if (completionStatus === 'Disabled') return 'disabled';
  return completionStatus.startsWith('SKIP_') ? 'skipped' : 'failed';
}

interface Element {
  name: string;
  attributes: Attributes;
  /** How many tests had failed, and had not run, before it opened. */
  failed: number;
  notRun: number;
}

/** Reads Test.xml or JUnit XML in pieces. Unless `whole`, it keeps no long text, so its memory does not grow with the logs. */
export class ResultReader {
  format: 'ctest' | 'junit' | undefined;
  readonly facts: Record<string, string> = {};
  readonly errors: string[] = [];
  /** A suite counts skipped tests, and marks none. */
  hidesSkips = false;
  readonly #parser: SaxesParser;
  readonly #whole: boolean;
  readonly #onEntry: (entry: Entry) => void;
  readonly #open: Element[] = [];
  #failed = 0;
  #notRun = 0;
  #entryDepth = 0;
  #entry: Entry | undefined;
  #text = '';
  #lastTagEnd = 0;

  constructor(whole: boolean, onEntry: (entry: Entry) => void) {
    this.#whole = whole;
    this.#onEntry = onEntry;
    this.#parser = new SaxesParser({ fragment: whole });
    this.#parser.on('error', (error) => {
      if (this.errors.push(error.message) === MAX_ERRORS) throw error;
    });
    this.#parser.on('opentag', ({ name, attributes }) => this.#opened(name, attributes as Attributes));
    this.#parser.on('closetag', () => this.#closed());
  }

  /** False once the text is too broken to go on. `null` ends it. */
  write(text: string | null): boolean {
    try {
      if (this.errors.length < MAX_ERRORS) this.#parser.write(text);
    } catch (error) {
      if (this.errors.length < MAX_ERRORS) throw error;
    }
    return this.errors.length < MAX_ERRORS;
  }

  #collect(wanted: boolean): void {
    this.#text = '';
    for (const event of ['text', 'cdata'] as const)
      if (wanted) this.#parser.on(event, this.#append);
      else this.#parser.off(event);
  }

  #append = (text: string) => {
    this.#text += text;
  };

  #begin(result: TestResult, isOfSuite?: boolean): void {
    const details = { measurements: [], attachments: [], output: '' };
    this.#entry = { result, details, isOfSuite, start: this.#lastTagEnd, end: 0 };
    this.#entryDepth = this.#open.length;
  }

  #finish(): void {
    if (!this.#entry) return;
    this.#failed += Number(this.#entry.result.outcome === 'failed');
    this.#notRun += Number(this.#entry.result.status === 'notrun');
    this.#entry.isOfSuite &&= this.#entry.result.outcome === 'failed';
    this.#onEntry({ ...this.#entry, end: this.#parser.position });
    this.#entry = undefined;
  }

  #openedInJunit(name: string, attributes: Attributes): void {
    if (isSuite(name)) {
      this.format ??= 'junit';
      if (attributes.timestamp) this.facts.StartDateTime ??= detached(attributes.timestamp);
    }
    // GoogleTest writes a failure in a suite's set-up as a case with no name.
    const suite = this.#open.at(-1)?.attributes ?? {};
    if (name === 'testcase' && attributes.name === '')
      this.#begin({ ...caseOf(attributes), name: suiteFailure(suite).name }, true);
    else if (name === 'testcase') this.#begin(caseOf(attributes));
    else if (isFailure(name) && !this.#entry) this.#begin(suiteFailure(suite), true);
    const result = this.#entry?.result;
    if (!result) return;
    if (isFailure(name)) markFailed(result, attributes);
    else if (name === 'skipped') markSkipped(result, attributes);
    else if (name === 'property' && attributes.name === 'cmake_labels')
      result.labels = detached(attributes.value ?? '').split(';');
  }

  /** What a suite's own counts say, and none of its cases does. */
  #closedSuite({ attributes, failed, notRun }: Element): void {
    if (countsAny(attributes, 'errors', 'failures') && failed === this.#failed) {
      this.#begin(suiteFailure(attributes, 'it counts a failure that none of its tests shows'), true);
      this.#finish();
    }
    const isUnexplained = notRun === this.#notRun && failed === this.#failed;
    this.hidesSkips ||= countsAny(attributes, 'skipped', 'skips', 'skip') && isUnexplained;
  }

  #opened(name: string, attributes: Attributes): void {
    const parent = this.#open.at(-1);
    const { Status, Name = '', BuildName = '' } = attributes;
    if (name === 'Testing') this.format ??= 'ctest';
    else if (name === 'Site') Object.assign(this.facts, { site: detached(Name), buildName: detached(BuildName) });
    else if (name === 'Test' && Status) {
      const status = Status === 'passed' ? 'passed' : Status === 'notrun' ? 'notrun' : 'failed';
      this.#begin({ name: '', status, outcome: 'failed' });
    } else this.#openedInJunit(name, attributes);

    const isStated = name === 'Value' && Object.hasOwn(STATED, parent?.attributes.name ?? '');
    this.#collect(this.#whole || isStated || name === 'Name' || name === 'Label' || RUN_FACTS.has(name));
    this.#open.push({ name, attributes, failed: this.#failed, notRun: this.#notRun });
    this.#lastTagEnd = this.#parser.position;
  }

  #measured({ result, details }: Entry, { name = '', type, filename }: Attributes, value: string): void {
    const field = Object.hasOwn(STATED, name) ? STATED[name] : undefined;
    if (field === 'time' || field === 'exitValue')
      result[field] = Number.isFinite(Number(value)) ? Number(value) : undefined;
    else if (field) Object.assign(result, { [field]: detached(value.slice(0, SHORT)) });
    else if (filename || type?.startsWith('image/')) details.attachments.push(filename ?? name);
    else if (this.#whole && name !== 'Command Line')
      details.measurements.push({ name, type, value: value.slice(0, SHORT) });
  }

  #closed(): void {
    const element = this.#open.pop();
    if (!element) return;
    const { name, attributes } = element;
    const [entry, parent, text] = [this.#entry, this.#open.at(-1), this.#text];
    this.#collect(false);
    this.#lastTagEnd = this.#parser.position;
    if (RUN_FACTS.has(name)) this.facts[name] = detached(text);
    if (isSuite(name)) this.#closedSuite(element);
    if (!entry) return;
    const { result, details } = entry;
    if (name === 'Name') result.name = detached(text);
    else if (name === 'Label') result.labels = [...(result.labels ?? []), detached(text)];
    else if (name === 'FullCommandLine') details.command = text || undefined;
    else if (name === 'Value' && parent?.name === 'NamedMeasurement') this.#measured(entry, parent.attributes, text);
    else if (name === 'Value')
      Object.assign(details, { output: text, encoding: attributes.encoding, compression: attributes.compression });
    else if (/^(system-(out|err)|failure|error)$/.test(name)) details.output += text;
    else if (name === 'Test') {
      result.outcome = ctestOutcome(result);
      // For a crash or a timeout ctest writes an exit value of 0, which the program never gave.
      if (result.exitCode && !/^(Failed|Completed)$/.test(result.exitCode)) result.exitValue = undefined;
    }
    if (this.#open.length === this.#entryDepth) this.#finish();
  }
}
