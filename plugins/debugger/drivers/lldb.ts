/** Follows `COMMON`. lldb follows no child process, and gives a program a terminal unless it is given files. */
export const LLDB = String.raw`
import lldb

def describe(frame, target, with_values):
    place, module = frame.GetLineEntry(), frame.GetModule().GetFileSpec().fullpath
    described = {'function': frame.GetFunctionName(), 'pc': hex(frame.GetPC()), 'module': module}
    if described['function'] in ('__restore_rt', '__kernel_rt_sigreturn'):
        described['isHandler'] = True
    if place.GetFileSpec().fullpath and not SYSTEM.match(module or ''):
        described.update(file=os.path.normpath(place.GetFileSpec().fullpath), line=place.GetLine())
        if with_values and not SYSTEM.match(described['file']):
            show = lambda item: (item.GetSummary() or item.GetValue() or '{...}')[:200]
            is_set = lambda item: item.GetDeclaration().GetLine() < place.GetLine()
            described['arguments'] = {item.name: show(item) for item in frame.GetVariables(True, False, False, True)}
            described['locals'] = {item.name: show(item) for item in frame.GetVariables(False, True, False, True) if is_set(item)}
    return described

class Lldb:
    def __init__(self, debugger):
        debugger.SetAsync(False)
        self.target, self.pids, self.marks, self.process = debugger.GetSelectedTarget(), [], {}, None
        self.pumps = []

    def stack(self, thread, deepest=DEEPEST, with_values=FRAMES_WITH_VALUES):
        frames = []
        while len(frames) < deepest and thread.GetFrameAtIndex(len(frames)).IsValid():
            wanted = sum('locals' in earlier for earlier in frames) < with_values
            frames.append(describe(thread.GetFrameAtIndex(len(frames)), self.target, wanted))
        return frames

    def pipe_to(self, descriptor):
        path, done = '%s.%d' % (SETTINGS['report'], descriptor), threading.Event()
        os.mkfifo(path)
        def pump():
            with open(path, 'rb', 0) as source:
                for piece in iter(lambda: source.read(65536), b''):
                    os.write(descriptor, piece)
            done.set()
        start_thread(pump)
        self.pumps.append(done)
        return path

    def signalled(self):
        return next((thread for thread in self.process if thread.GetStopReason() == lldb.eStopReasonSignal), None)

    def event(self):
        if self.process.GetState() != lldb.eStateExited:
            thread = self.signalled()
            self.last = thread and signal.Signals(thread.GetStopReasonDataAtIndex(0)).name
            return ('signal', self.last)
        for done in self.pumps:
            done.wait(1)
        # lldb gives the number of a fatal signal as if it were an exit code.
        status = self.process.GetExitStatus()
        return ('killed', self.last) if self.last in FATAL and signal.Signals[self.last] == status else ('exit', status)

    def start(self):
        with open(SETTINGS['report'] + '.0', 'wb') as typed:
            typed.write(SETTINGS['stdin'].encode())
        launch, error = self.target.GetLaunchInfo(), lldb.SBError()
        launch.SetLaunchFlags(lldb.eLaunchFlagStopAtEntry)
        launch.SetWorkingDirectory(os.getcwd())
        launch.SetEnvironmentEntries(['%s=%s' % entry for entry in os.environ.items()], False)
        launch.AddOpenFileAction(0, typed.name, True, False)
        for descriptor in (1, 2):
            launch.AddOpenFileAction(descriptor, self.pipe_to(descriptor), False, True)
        self.process, self.last = self.target.Launch(launch, error), None
        if error.Fail():
            raise ValueError(error.GetCString())
        signals = self.process.GetUnixSignals()
        for known in signal.Signals:
            signals.SetShouldStop(known.value, known.name in FATAL + ('SIGSTOP',))
            signals.SetShouldNotify(known.value, False)
            signals.SetShouldSuppress(known.value, known.name in ('SIGSTOP', 'SIGTRAP'))
        self.pids.append(self.process.GetProcessID())
        return self.resume()

    def resume(self):
        self.process.Continue()
        return self.event()

    def open_core(self):
        self.process = self.target.GetProcess()
        if not self.process.GetNumThreads():
            raise ValueError('it holds no threads')
        return self.event()[1]

    def read(self, address, length):
        error = lldb.SBError()
        memory = self.process.ReadMemory(address, length, error)
        if error.Fail():
            raise ValueError(error.GetCString())
        return memory

    def last_words(self):
        start = self.target.FindSymbols('__abort_msg')[0].symbol.GetStartAddress().GetLoadAddress(self.target)
        message = struct.unpack('Q', self.read(start, 8))[0]
        return self.read(message + 4, 1000).split(b'\0')[0].decode(errors='replace') if message else None

    def fault(self):
        thread = self.signalled()
        info = thread.GetSiginfo()
        field = lambda path: info.GetValueForExpressionPath(path)
        code, address = field('.si_code'), field('._sifields._sigfault.si_addr')
        return {
            'frames': self.stack(thread), 'lastWords': attempt(self.last_words), 'program': self.target.GetExecutable().fullpath,
            'pid': self.pids[0] if self.pids else 0, 'sp': thread.GetFrameAtIndex(0).GetSP(),
            'code': code.GetValueAsSigned() if code.IsValid() else None,
            'address': address.GetValueAsUnsigned() if address.IsValid() else None,
        }

    def threads(self, pid):
        names = ('rdi', 'rsi', 'rdx', 'r10') if '86' in self.target.GetTriple() else ('x0', 'x1', 'x2', 'x3')
        call = lambda thread: [thread.GetFrameAtIndex(0).FindRegister(name).GetValueAsUnsigned() for name in names]
        return [{'id': thread.id, 'frames': self.stack(thread, 48, 2), 'call': call(thread)} for thread in list(self.process)[:MOST_THREADS]]

    def name_of(self, address, thread_id):
        symbol = self.target.ResolveLoadAddress(address).GetSymbol()
        offset = address - symbol.GetStartAddress().GetLoadAddress(self.target)
        return symbol.GetName() + (' + %d' % offset if offset else '')

def __lldb_init_module(debugger, _):
    driver = Lldb(debugger)
    main(driver)
    attempt(lambda: driver.process.Kill())
    os._exit(0)
`;
