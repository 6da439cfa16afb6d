import { release } from 'node:os';
import { compareVersions } from '../util/versions.ts';
import {
  ALLOW,
  assemble,
  type CallName,
  ifAnyBit,
  ifEqual,
  loadArchitecture,
  loadArgument,
  loadNumber,
  NOTIFY,
  systemCalls,
} from './system-calls.ts';

/**
 * A line of the waiter's report.
 * - watching: the filter is in place.
 * - read, look: `subject` was not there to be opened, or to be asked about.
 * - write: it is read-only, or its folder was not there.
 * - denied: its permissions forbid it.
 * - made: the program went on to make what it had missed.
 * - connect, bind: `subject` is an address and a port, or a port.
 * - full: a folder with a size has no room left.
 * - timer, interrupted: the program set a timer; a signal came while one of its calls waited for the waiter.
 */
export interface Attempt {
  kind:
    | 'watching'
    | 'read'
    | 'look'
    | 'write'
    | 'denied'
    | 'made'
    | 'connect'
    | 'bind'
    | 'full'
    | 'timer'
    | 'interrupted'
    | 'left'
    | 'ended';
  subject: string;
  /** The executable that made the call. */
  program: string;
  /** The folder in which a relative `subject` starts. */
  base: string;
}

type Use = 'open' | 'look' | 'write' | 'mkdir' | 'change' | 'connect' | 'bind' | 'timer';

/** What each watched call does, and which of its arguments are the path and the folder that it starts in. */
// biome-ignore format: a table
const WATCHED: Partial<Record<CallName, [use: Use, path: number, folder?: number]>> = {
  open: ['open', 0], openat: ['open', 1, 0], creat: ['write', 0], mkdir: ['mkdir', 0], mkdirat: ['mkdir', 1, 0],
  stat: ['look', 0], lstat: ['look', 0], newfstatat: ['look', 1, 0], statx: ['look', 1, 0], chdir: ['look', 0],
  access: ['look', 0], faccessat: ['look', 1, 0], faccessat2: ['look', 1, 0], execve: ['look', 0],
  rename: ['write', 1], renameat: ['write', 3, 2], renameat2: ['write', 3, 2],
  link: ['write', 1], linkat: ['write', 3, 2], symlink: ['write', 1], symlinkat: ['write', 2, 1],
  unlink: ['change', 0], unlinkat: ['change', 1, 0], rmdir: ['change', 0], truncate: ['change', 0],
  chmod: ['change', 0], fchmodat: ['change', 1, 0],
  connect: ['connect', 1], bind: ['bind', 1], setitimer: ['timer', 0], timer_settime: ['timer', 0],
};
/** With AT_EMPTY_PATH in this argument, the call is about a file that is already open. */
const FLAGS_ARGUMENT: Partial<Record<CallName, number>> = { newfstatat: 3, statx: 2 };
const AT_EMPTY_PATH = 0x1000;
/** The waiter is under its own filter, and marks its own questions with this as a sixth argument. */
const OWN_CALL = 0x63656b74;
const USED: CallName[] = ['seccomp', 'ioctl', 'process_vm_readv', 'faccessat', 'statfs', 'pidfd_open'];
/** The first release that can let a watched call go on. */
const NEEDED_KERNEL = '5.5';

// The waiter's part that sees each call before the kernel does it (seccomp's user notification), and asks the same
// question itself. It only looks: every call goes on unchanged. Unlike ptrace, this leaves room for a debugger or LSan.
export const WATCH = String.raw`
my (%told, %made, $lastId); my $room = 2 ** 21;
for my $flags (44, 12) {
  $listener = syscall($nr{seccomp}, 1, $flags, my $program = pack('S x6 P', length($filter) / 8, $filter));
  last if $listener >= 0;
}
syscall($nr{ioctl}, $listener, 0x40082104, 1);
report('watching') if $listener >= 0;
sub endingDescriptor { syscall($nr{pidfd_open}, 0 + shift, 0) }
sub errorOf { syscall($nr{faccessat}, -100, my $path = "$_[0]", 0 + $_[1], 0, 0, ${OWN_CALL}) ? 0 + $! : 0 }
sub peek {
  my ($pid, $at, $size) = @_;
  my $bytes = "\0" x $size; vec($bytes, 0, 8) = 0;
  my $got = syscall($nr{process_vm_readv}, $pid, my $here = pack('P Q', $bytes, $size), 1, my $there = pack('Q Q', $at, $size), 1, 0);
  $got > 0 ? substr($bytes, 0, $got) : '';
}
sub tellOnce {
  my ($kind, $subject, $pid, $base) = @_;
  return if $room < 0 || $told{"$kind $base$subject"};
  $told{"$kind $base$subject"} = $told{"$base$subject"} = 1;
  my @fields = ($subject, readlink("/proc/$pid/exe") // '', $base);
  $room -= 8 + length "@fields";
  report($kind, @fields);
}
sub examine {
  my ($pid, $args, $use, $at, $folder) = @_;
  return tellOnce('timer', '', $pid) if $use eq 'timer';
  my $name;
  if ($use eq 'connect' || $use eq 'bind') {
    my $address = peek($pid, $args->[$at], 110);
    my ($family, $port) = unpack 'S n', $address;
    my $host = $family == 2 ? join('.', unpack 'x4 C4', $address) : sprintf('[%x:%x:%x:%x:%x:%x:%x:%x]', unpack 'x8 n8', $address);
    return tellOnce($use, $use eq 'bind' ? $port : "$host:$port", $pid) if $family == 2 || $family == 10;
    return if $family != 1;
    ($name, $use) = (unpack('x2 Z*', $address), $use eq 'bind' ? 'write' : 'read');
  } else { $name = unpack 'Z*', peek($pid, $args->[$at], 4096) }
  $use = $args->[$at + 1] & 0103 ? 'write' : $args->[$at + 1] & 010000000 ? 'look' : 'read' if $use eq 'open';
  my $writes = $use ne 'read' && $use ne 'look';
  return if $name eq '' || $name =~ m{^/(proc|dev/(fd|std))} || !$writes && $name =~ m{^/(usr|lib)/};
  my $fd = defined $folder ? unpack('l', pack 'Q', $args->[$folder]) : -100;
  my $base = $name =~ m{^/} ? '' : (readlink($fd == -100 ? "/proc/$pid/cwd" : "/proc/$pid/fd/$fd") // return) . '/';
  my $path = "$base$name";
  my $error = errorOf($path, $writes && $use ne 'mkdir' ? 2 : 0);
  return tellOnce('denied', $name, $pid, $base) if $error == 13;
  if (!$writes) { tellOnce($use, $name, $pid, $base) if $error == 2 && !$made{$path}; return }
  if ($error == 2) {
    return if $use eq 'change';
    $error = errorOf($path =~ s{[^/]+/*$}{}r, 2);
    $made{$path} = 1 if !$error && keys %made < 1e5;
    tellOnce('made', $name, $pid, $base) if !$error && $told{$path};
  }
  tellOnce('write', $name, $pid, $base) if $error == 2 || $error == 30;
  tellOnce('denied', $name, $pid, $base) if $error == 13;
}
sub serve {
  syscall($nr{ioctl}, $listener, 0xc0502100, my $note = "\0" x 80) == 0 or return tellOnce('interrupted', '');
  my ($id, $pid, $number, @args) = unpack 'Q L x4 l x12 Q6', $note;
  tellOnce('interrupted', '') if defined $lastId && $id != $lastId + 1;
  $lastId = $id;
  examine($pid, \@args, @{$watched{$number}});
  syscall($nr{ioctl}, $listener, 0xc0182101, my $reply = pack('Q q l L', $id, 0, 0, 1)) == 0 or tellOnce('interrupted', '');
}
sub reportLast {
  # Calls are numbered, so one more shows whether the program's last was interrupted.
  if ($_[0] && defined(my $child = fork())) {
    if (!$child) { syscall($nr{faccessat}, -100, my $path = '/', 0, 0, 0, 0); kill 9, $$ }
    my $ready = ''; vec($ready, $listener, 1) = 1;
    serve() if select($ready, undef, undef, 2) > 0;
  }
  for my $folder (@sized) {
    next if syscall($nr{statfs}, $folder, my $facts = "\0" x 120);
    my ($blocks, $free) = unpack 'x16 Q Q', $facts;
    report('full', $folder) if $blocks && !$free;
  }
}`;

/** The definitions that WATCH stands on. Nothing where this machine cannot watch. */
export function watchSetup(sized: string[]): string | undefined {
  if (!systemCalls || compareVersions(/^\d+\.\d+/.exec(release())?.[0] ?? '0', NEEDED_KERNEL) < 0) return undefined;
  const { id, numbers } = systemCalls;
  const calls = Object.entries(WATCHED).flatMap(([name, [use, ...places]]) => {
    const number = numbers[name as CallName];
    return number === undefined ? [] : [{ number, use, places, flags: FLAGS_ARGUMENT[name as CallName] }];
  });
  const checks = calls.flatMap(({ number, flags }) => {
    const onOpenFile = flags === undefined ? [] : [loadArgument(flags), ...ifAnyBit(AT_EMPTY_PATH, ALLOW)];
    const own = number === numbers.faccessat ? [loadArgument(5), ...ifEqual(OWN_CALL, ALLOW)] : [];
    return ifEqual(number, ...onOpenFile, ...own, NOTIFY);
  });
  const filter = assemble([loadArchitecture, ...ifEqual(id, loadNumber, ...checks), ALLOW]);
  return `my $filter = pack 'H*', '${filter.toString('hex')}';
my %nr = (${USED.map((name) => `${name} => ${numbers[name]}`)});
my %watched = (${calls.map(({ number, use, places }) => `${number} => ['${use}', ${places}]`)});
my @sized = qw(${sized.join(' ')});`;
}
