import { constants } from 'node:os';
import { type Attempt, WATCH, watchSetup } from './call-watch.ts';
import { assignments, type Environment } from './runners/runner.ts';
import type { Ending } from './spawn.ts';
import { systemCalls } from './system-calls.ts';

const CHILDREN_S = 2;

// Stands between the host and a program under test. It reports the raw wait status on descriptor 3, because a
// sandbox turns SIGSEGV and `return 139` into the same exit code. It also gives the program real pipes, because
// /dev/stdout cannot be opened on the sockets that Node provides. The program's variables come as arguments, so
// that they act on it alone. A report is a line of fields in hexadecimal, after its kind.
const waiter = (setup: string, watch = ''): string => String.raw`
open(my $status, '>&=', 3) or exit 126;
sub report { my $kind = shift; syswrite($status, join(' ', $kind, map { unpack 'H*', $_ } @_) . "\n") }
my @variables = splice(@ARGV, 0, shift @ARGV);
pipe(my $out, my $childOut); pipe(my $err, my $childErr);
my ($patience, $adopts, $listener, $exited) = (0, 0, -1, -1);
${setup}
${watch}
my $pid = fork() // exit 126;
if (!$pid) {
  open(STDOUT, '>&', $childOut); open(STDERR, '>&', $childErr);
  %ENV = map { split /=/, $_, 2 } @variables;
  exec { $ARGV[0] } @ARGV;
  print STDERR "cannot run $ARGV[0]: $!\n"; exit 127;
}
close $childOut; close $childErr;
$exited = endingDescriptor($pid) if $listener >= 0;
my %open = (fileno($out) => [$out, \*STDOUT], fileno($err) => [$err, \*STDERR]);
my ($ended, $drains, $deadline, $others) = (undef, 0);
while ($drains < 64) {
  my $child;
  while (($child = waitpid(-1, %open || $listener >= 0 || defined $ended ? 1 : 0)) > 0) {
    ($ended, $deadline) = ($?, time + $patience) if $child == $pid;
  }
  $others = $patience && ($adopts ? $child == 0 : %open);
  my $isOver = defined $ended && !($others && time <= $deadline);
  my $ready = '';
  vec($ready, $_, 1) = 1 for grep { $_ >= 0 } keys %open, $listener, defined $ended ? () : $exited;
  my $count = select($ready, undef, undef, $isOver ? 0 : defined $ended ? 0.005 : 0.05);
  if ($isOver) { last if $count <= 0; $drains++ }
  next if $count <= 0;
  serve() if $listener >= 0 && vec($ready, $listener, 1);
  for my $fd (grep { vec($ready, $_, 1) } keys %open) {
    my ($from, $to) = @{$open{$fd}};
    sysread($from, my $bytes, 65536) or do { delete $open{$fd}; next };
    substr($bytes, 0, syswrite($to, $bytes) // exit(126), '') while length $bytes;
  }
}
reportLast($ended) if $listener >= 0;
report('left') if $others;
report('ended', $ended);`;

export interface Waiting {
  waitsForChildren?: boolean;
  /** Report the calls that the sandbox may have refused, and which of these folders are full at the end. */
  watch?: { sized: string[] };
}

export function withWaiter(
  perl: string,
  argv: string[],
  env: Environment,
  { waitsForChildren, watch }: Waiting,
): string[] {
  const variables = assignments(env);
  const watching = watch && watchSetup(watch.sized);
  const setup = [
    waitsForChildren && `$patience = ${CHILDREN_S};`,
    // PR_SET_CHILD_SUBREAPER: orphans become its children, so that it can count them and read their memory.
    systemCalls && `$adopts = syscall(${systemCalls.numbers.prctl}, 36, 1, 0, 0, 0) == 0;`,
    watching,
  ];
  const script = waiter(setup.filter(Boolean).join('\n'), watching && WATCH);
  return [perl, '-e', script, '--', String(variables.length), ...variables, ...argv];
}

export interface Report {
  /** Absent if the waiter never started, or was killed. */
  ending?: Ending;
  leftRunning: boolean;
  attempts: Attempt[];
}

export function readReport(text: string): Report {
  const lines = text
    .split('\n')
    .slice(0, -1)
    .map((line): Attempt => {
      const [kind = '', ...fields] = line.split(' ');
      const [subject = '', program = '', base = ''] = fields.map((field) => Buffer.from(field, 'hex').toString());
      return { kind: kind as Attempt['kind'], subject, program, base };
    });
  const ended = lines.findLast(({ kind }) => kind === 'ended');
  return {
    ending: ended && endingFromWaitStatus(Number(ended.subject)),
    leftRunning: lines.some(({ kind }) => kind === 'left'),
    attempts: lines,
  };
}

function signalName(number: number): string | undefined {
  return Object.entries(constants.signals).find(([, value]) => value === number)?.[0];
}

function endingFromWaitStatus(status: number): Ending {
  const signal = status & 0x7f;
  return signal
    ? { exitCode: null, signal: signalName(signal) ?? `SIG${signal}` }
    : { exitCode: status >> 8, signal: null };
}

/** Without a waiter, 128 + n is the only trace of a signal. */
export function endingFromExitCode(ending: Ending): Ending {
  const signal = ending.exitCode !== null && ending.exitCode > 128 ? signalName(ending.exitCode - 128) : undefined;
  return signal ? { exitCode: null, signal } : ending;
}
