package exec

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// grace is how long a process has to end by itself, and then again after SIGTERM.
const grace = time.Second

// guardScript leads a process group, and kills it once its standard input ends.
// Only we hold the other end of that pipe, so this happens however we die, on any
// Unix, and reaches grandchildren, which Linux's parent-death signal does not. The
// first rm fails if the program makes its pid file meanwhile.
const guardScript = `trap '' HUP INT TERM; read -r line; command -p rm -rf -- "$1" || command -p rm -rf -- "$1"; kill -s KILL 0`

// process is a running program with its pipes. Having a process group of its own, it
// does not get the terminal's Ctrl-C, and so can finish the batches in flight.
type process struct {
	stdin          *os.File
	stdout, stderr outputPipe
	pidDir         string

	exited chan struct{}
	status *os.ProcessState // once exited

	program   *os.Process
	guard     *exec.Cmd
	guardPipe *os.File
	killOnce  sync.Once
}

func startProcess(p *program) (_ *process, err error) {
	path, err := p.find()
	if err != nil {
		return nil, err
	}
	proc := &process{exited: make(chan struct{})}
	if proc.pidDir, err = filepath.Abs(filepath.Join(os.TempDir(), "multilang-"+rand.Text())); err != nil {
		return nil, err
	}
	// These are the ends that the program and the guard inherit.
	var stdin, stdout, stderr, guardPipe *os.File
	var errs [4]error
	stdin, proc.stdin, errs[0] = os.Pipe()
	proc.stdout.file, stdout, errs[1] = os.Pipe()
	proc.stderr.file, stderr, errs[2] = os.Pipe()
	guardPipe, proc.guardPipe, errs[3] = os.Pipe()
	proc.stdout.exited, proc.stderr.exited = proc.exited, proc.exited
	defer closeFiles(stdin, stdout, stderr, guardPipe)
	defer func() {
		if err != nil {
			proc.release()
		}
	}()
	if err = errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if err = proc.startGuard(guardPipe); err != nil {
		return nil, err
	}
	if err = os.Mkdir(proc.pidDir, 0o700); err != nil { // after the guard, which removes it if we are killed
		return nil, fmt.Errorf("making a folder for pid files: %w", err)
	}
	command := &exec.Cmd{
		Path: path, Args: append([]string{path}, p.command[1:]...), Dir: p.dir,
		Stdin: stdin, Stdout: stdout, Stderr: stderr,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pgid: proc.guard.Process.Pid},
	}
	command.Env = append(command.Environ(), p.env...)
	if err = command.Start(); err != nil {
		return nil, explainStart(p.command[0], err)
	}
	proc.program = command.Process
	go proc.wait(command)
	return proc, nil
}

func explainStart(name string, err error) error {
	if errors.Is(err, syscall.ENOEXEC) || errors.Is(err, syscall.ENOENT) {
		return fmt.Errorf("cannot run %q: %w; check its #! line and line endings, or name its interpreter first", name, errors.Unwrap(err))
	}
	return fmt.Errorf("cannot run %q: %w", name, err)
}

func (p *process) startGuard(guardPipe *os.File) error {
	guard := exec.Command("/bin/sh", "-c", guardScript, "guard", p.pidDir)
	guard.Stdin, guard.Env, guard.SysProcAttr = guardPipe, []string{}, &syscall.SysProcAttr{Setpgid: true}
	if err := guard.Start(); err != nil {
		return fmt.Errorf("starting the guard that ends the program with this run: %w", err)
	}
	p.guard = guard
	return nil
}

func (p *process) wait(command *exec.Cmd) {
	_ = command.Wait() // the status says more
	p.status = command.ProcessState
	close(p.exited)
	p.stdout.limitWait()
	p.stderr.limitWait()
}

// exitsWithin reports whether the program has ended, or does so in time.
func (p *process) exitsWithin(patience time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(patience):
		return false
	}
}

// stop asks the program to end, by closing its input and then by SIGTERM.
func (p *process) stop() {
	closeFiles(p.stdin)
	if !p.exitsWithin(grace) {
		_ = syscall.Kill(-p.guard.Process.Pid, syscall.SIGTERM) // kill follows anyway
		p.exitsWithin(grace)
	}
}

// kill ends the whole group. The guard is reaped last, so that its id, which is the
// group's, cannot have passed to another process.
func (p *process) kill() {
	p.killOnce.Do(func() {
		if p.program != nil {
			_ = p.program.Kill() // in case it has left the group
		}
		if p.guard != nil {
			_ = syscall.Kill(-p.guard.Process.Pid, syscall.SIGKILL) // fails if all have ended
			_ = p.guard.Wait()
		}
	})
}

// release kills what is left, and frees everything.
func (p *process) release() {
	p.kill()
	closeFiles(p.stdin, p.stdout.file, p.stderr.file, p.guardPipe)
	_ = os.RemoveAll(p.pidDir) // it is in the temporary folder
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // a pipe has nothing to flush, and may be nil or closed
	}
}

// outputPipe ends soon after the program does, even if a grandchild holds it open.
type outputPipe struct {
	file   *os.File
	exited <-chan struct{}
}

func (o outputPipe) Read(p []byte) (int, error) {
	select {
	case <-o.exited:
		o.limitWait()
	default:
	}
	n, err := o.file.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return o.readAtHand(p)
	}
	return n, err
}

// readAtHand reads without waiting. A deadline also passes while we are held up, with output still in the pipe.
func (o outputPipe) readAtHand(p []byte) (n int, err error) {
	raw, err := o.file.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) })
	}
	if n <= 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	return n, nil
}

func (o outputPipe) limitWait() { _ = o.file.SetReadDeadline(time.Now().Add(grace)) } // fails once closed
