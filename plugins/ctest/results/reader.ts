import type { TestResult } from 'ce-kit/toolchain';
import { SaxesParser } from 'saxes';
import { detached } from '../../../src/util/file-memo.ts';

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
const SHORT = 2000;

type Attributes = Record<string, string | undefined>;

function outcomeOf({ status, completionStatus = '' }: TestResult, isCtest: boolean): TestResult['outcome'] {
  if (status !== 'notrun') return status;
  if (completionStatus === 'Disabled') return 'disabled';
  // ctest's JUnit calls a test skipped when it could not be started, too.
  const couldNotStart =
    /^(Unable to find|Required Files Missing|Fixture dependency failed|Missing Configuration|Failed to|Insufficient)/;
  return completionStatus.startsWith('SKIP_') || (!isCtest && !couldNotStart.test(completionStatus))
    ? 'skipped'
    : 'failed';
}

/** Reads Test.xml or JUnit XML in pieces. Unless `whole`, it keeps no long text, so its memory does not grow with the logs. */
export class ResultReader {
  format: 'ctest' | 'junit' | undefined;
  readonly facts: Record<string, string> = {};
  readonly errors: string[] = [];
  readonly #parser: SaxesParser;
  readonly #whole: boolean;
  readonly #onEntry: (entry: Entry) => void;
  readonly #open: { name: string; attributes: Attributes }[] = [];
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

  #begin(result: Pick<TestResult, 'name' | 'status' | 'time' | 'completionStatus'>): void {
    const details = { measurements: [], attachments: [], output: '' };
    this.#entry = { result: { ...result, outcome: 'failed' }, details, start: this.#lastTagEnd, end: 0 };
  }

  #opened(name: string, attributes: Attributes): void {
    const parent = this.#open.at(-1);
    const { Status, status = '', message = '' } = attributes;
    if (name === 'Testing') this.format ??= 'ctest';
    else if (name === 'Site')
      Object.assign(this.facts, {
        site: detached(attributes.Name ?? ''),
        buildName: detached(attributes.BuildName ?? ''),
      });
    else if (name === 'testsuite' || name === 'testsuites') {
      this.format ??= 'junit';
      if (attributes.timestamp) this.facts.StartDateTime ??= detached(attributes.timestamp);
    } else if (name === 'Test' && Status)
      this.#begin({ name: '', status: Status === 'passed' ? 'passed' : Status === 'notrun' ? 'notrun' : 'failed' });
    else if (name === 'testcase') {
      const { classname, name: own = '', time } = attributes;
      this.#begin({
        name: detached(classname && classname !== own ? `${classname}.${own}` : own),
        status: status === 'fail' ? 'failed' : /^(disabled|notrun)$/.test(status) ? 'notrun' : 'passed',
        time: Number(time) >= 0 ? Number(time) : undefined,
        completionStatus: status === 'disabled' ? 'Disabled' : undefined,
      });
    } else if (this.#entry && (name === 'failure' || name === 'error'))
      Object.assign(this.#entry.result, {
        status: 'failed',
        failReason: detached(message.slice(0, SHORT)) || undefined,
      });
    else if (this.#entry && name === 'skipped')
      Object.assign(this.#entry.result, {
        status: 'notrun',
        completionStatus: detached(message.slice(0, SHORT)) || undefined,
      });
    else if (this.#entry && name === 'property' && attributes.name === 'cmake_labels')
      this.#entry.result.labels = detached(attributes.value ?? '').split(';');

    const isStated = name === 'Value' && Object.hasOwn(STATED, parent?.attributes.name ?? '');
    this.#collect(this.#whole || isStated || name === 'Name' || name === 'Label' || RUN_FACTS.has(name));
    this.#open.push({ name, attributes });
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
    const { name, attributes } = this.#open.pop() ?? { name: '', attributes: {} as Attributes };
    const [entry, parent, text] = [this.#entry, this.#open.at(-1), this.#text];
    this.#collect(false);
    this.#lastTagEnd = this.#parser.position;
    if (RUN_FACTS.has(name)) this.facts[name] = detached(text);
    if (!entry) return;
    const { result, details } = entry;
    if (name === 'Name') result.name = detached(text);
    else if (name === 'Label') result.labels = [...(result.labels ?? []), detached(text)];
    else if (name === 'FullCommandLine') details.command = text || undefined;
    else if (name === 'Value' && parent?.name === 'NamedMeasurement') this.#measured(entry, parent.attributes, text);
    else if (name === 'Value')
      Object.assign(details, { output: text, encoding: attributes.encoding, compression: attributes.compression });
    else if (/^(system-(out|err)|failure|error)$/.test(name)) details.output += text;
    else if (name === 'Test' || name === 'testcase') {
      result.outcome = outcomeOf(result, name === 'Test');
      // For a crash or a timeout ctest writes an exit value of 0, which the program never gave.
      if (result.exitCode && !/^(Failed|Completed)$/.test(result.exitCode)) result.exitValue = undefined;
      this.#entry = undefined;
      this.#onEntry({ ...entry, end: this.#parser.position });
    }
  }
}
