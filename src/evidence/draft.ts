import { readFileSync } from 'node:fs';
import { isFailure, messageOf, toolFailure } from '../plugin/failure.ts';
import type { Binary, ExecOptions, ExecResult } from '../plugin/process.ts';
import type {
  Answer,
  CommandRecord,
  EvidenceRecord,
  InputFile,
  RunnerInfo,
  Status,
  ViewInfo,
} from '../plugin/record.ts';
import { type Signatures, sha256 } from '../util/signature.ts';
import { evidenceIdOf, isViewName, randomHex, SCHEMA_VERSION } from './ids.ts';
import type { DiskLedger, ViewContent } from './ledger.ts';
import { Masker } from './mask.ts';

const MAX_COMMANDS = 200;
const STATUS_OF_CODE: Record<string, Status> = {
  UNAVAILABLE: 'unavailable',
  UNTRUSTED: 'unavailable',
  TIMEOUT: 'inconclusive',
};

export type CallAnswer = Omit<Answer, 'status'> & { status?: Status };

export function answerOfError(error: unknown, partial: unknown): CallAnswer {
  const { code, message, fix } = isFailure(error)
    ? error
    : toolFailure(
        'INTERNAL',
        messageOf(error),
        'This is a fault in the tool. Run it with CE_KIT_DEBUG=1 and report what it prints.',
      );
  return { status: STATUS_OF_CODE[code] ?? 'error', summary: message, result: partial, error: { code, message, fix } };
}

function countLines(bytes: Buffer): number {
  let lines = bytes.length > 0 && bytes.at(-1) !== 10 ? 1 : 0;
  for (let at = bytes.indexOf(10); at !== -1; at = bytes.indexOf(10, at + 1)) lines++;
  return lines;
}

/** A record while its call is still going: everything the call touches is noted here. */
export class Draft {
  readonly operation: string;
  readonly evidenceId: string;
  readonly startedAt = Date.now();
  /** False once a program has run others that are not known, or a provider has failed. */
  isRepeatable = true;
  readonly views = new Map<string, ViewContent>();
  readonly derivedFrom = new Set<string>();
  readonly limitations = new Set<string>();
  /** The programs used and the folders searched, as they were at the time. */
  readonly watched: Signatures = {};
  readonly #cwd: string;
  readonly #masker: Masker;
  #input: Record<string, unknown> = {};
  readonly #viewInfo = new Map<string, ViewInfo>();
  readonly #inputFiles = new Map<string, InputFile>();
  readonly #tools = new Map<string, EvidenceRecord['tools'][number]>();
  #commands: CommandRecord[] = [];
  #commandsOmitted = 0;
  #runner: RunnerInfo | undefined;
  #cached = false;

  constructor(operation: string, cwd: string) {
    this.operation = operation;
    this.evidenceId = evidenceIdOf(operation, randomHex());
    this.#cwd = cwd;
    this.#masker = new Masker(cwd);
  }

  get input(): Record<string, unknown> {
    return this.#input;
  }

  set input(input: Record<string, unknown>) {
    this.#input = input;
    this.#masker.learn(input);
  }

  saveView(name: string, content: string | Uint8Array): string {
    if (!isViewName(name)) throw new Error(`"${name}" cannot name a view: use letters, digits and ._+- only.`);
    const bytes = typeof content === 'string' ? Buffer.from(this.#masker.text(content)) : this.#masker.bytes(content);
    this.views.set(name, bytes);
    this.#viewInfo.set(name, { name, bytes: bytes.length, lines: countLines(bytes) });
    return `evidence:${this.evidenceId}/${name}`;
  }

  noteInput(path: string, content: Uint8Array = readFileSync(path)): void {
    this.#inputFiles.set(path, { path, sha256: sha256(content), bytes: content.length });
  }

  noteTool({ name, path, version, wraps }: Binary): void {
    this.isRepeatable &&= !wraps;
    this.#tools.set(path, { name, path, version });
  }

  noteCommand(result: ExecResult, { cwd, env, confine, quiet }: ExecOptions): void {
    this.#masker.learn({ env });
    if (confine || (!this.#runner && result.runner.name !== 'local')) this.#runner = result.runner;
    if (quiet || this.#commands.length >= MAX_COMMANDS) {
      this.#commandsOmitted++;
      return;
    }
    const { argv, exitCode, signal, stoppedBy, durationMs } = result;
    const set = Object.entries(env ?? {}).filter((entry): entry is [string, string] => entry[1] !== undefined);
    const variables = set.length > 0 ? Object.fromEntries(set) : undefined;
    this.#commands.push({
      argv,
      cwd,
      env: variables,
      exitCode,
      signal,
      stoppedBy,
      durationMs,
      runner: result.runner.name,
    });
  }

  /** Takes over the provenance and views of an earlier record whose answer is being repeated. */
  repeat(earlier: EvidenceRecord, ledger: DiskLedger): void {
    for (const view of earlier.views) {
      this.views.set(view.name, { sameAs: ledger.viewPath(earlier.evidenceId, view.name) });
      this.#viewInfo.set(view.name, view);
    }
    for (const file of earlier.inputFiles) this.#inputFiles.set(file.path, file);
    for (const tool of earlier.tools) this.#tools.set(tool.path, tool);
    this.#commands = earlier.commands;
    this.derivedFrom.add(earlier.evidenceId);
    this.#cached = true;
  }

  toRecord(outcome: CallAnswer): EvidenceRecord {
    const record: EvidenceRecord = {
      schemaVersion: SCHEMA_VERSION,
      evidenceId: this.evidenceId,
      operation: this.operation,
      input: this.input,
      cwd: this.#cwd,
      createdAt: new Date(this.startedAt).toISOString(),
      durationMs: Date.now() - this.startedAt,
      status: outcome.status ?? 'ok',
      summary: outcome.summary,
      result: outcome.result,
      problem: outcome.problem ?? false,
      observed: outcome.observed ?? [],
      inferred: outcome.inferred ?? [],
      unknowns: outcome.unknowns ?? [],
      limitations: [...new Set([...(outcome.limitations ?? []), ...this.limitations])],
      coverage: outcome.coverage ?? [],
      inputFiles: [...this.#inputFiles.values()],
      tools: [...this.#tools.values()],
      commands: this.#commands,
      commandsOmitted: this.#commandsOmitted || undefined,
      targetTriple: outcome.targetTriple,
      runner: this.#runner,
      views: [...this.#viewInfo.values()],
      derivedFrom: [...new Set([...this.derivedFrom, ...(outcome.derivedFrom ?? [])])],
      cached: this.#cached,
      error: outcome.error,
    };
    // What names files and programs was found by ce-kit itself, and later calls need it whole.
    const { inputFiles, tools, views } = record;
    return { ...this.#masker.value(record), inputFiles, tools, views };
  }
}
