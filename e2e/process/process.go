// Package process runs the lab's child programs: each with its own log file,
// on loopback ports that no other lab is using, and none outliving its parent.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// A Command says how to start a program. It can be started again after an exit.
type Command struct {
	Path string
	Args []string
	// Env is added to the parent's environment, less any variable that would
	// point the child at something outside the lab.
	Env []string
	// LogFile receives standard output and standard error, appended.
	LogFile string
}

// A Process is a started Command.
type Process struct {
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
	exitErr error // set before exited is closed
}

// Start runs the command in the background.
func (c Command) Start() (*Process, error) {
	log, err := os.OpenFile(c.LogFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(c.Path, c.Args...) //nolint:noctx // It runs until Stop or Kill.
	cmd.Env = append(inheritedEnv(), c.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = tiedToParent()
	p := &Process{cmd: cmd, logFile: c.LogFile, exited: make(chan struct{})}

	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends, so
		// that thread has to last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.exitErr = cmd.Wait()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", c.Path, err)
	}
	return p, nil
}

func inheritedEnv() []string {
	var env []string
	for _, entry := range os.Environ() {
		switch prefix, _, _ := strings.Cut(strings.Replace(entry, "=", "_", 1), "_"); prefix {
		case "KUBECONFIG", "KUBERNETES", "OTEL", "CAPI", "ETCD":
		default:
			env = append(env, entry)
		}
	}
	return env
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends a signal. A process that has ended is not an error.
func (p *Process) Signal(signal os.Signal) error {
	if err := p.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

// Wait returns once the process has ended, with an error unless its status was 0.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.exited:
		return p.exitErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Kill ends the process with SIGKILL and waits for it.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It fails only if the process has ended.
	<-p.exited
}

// Stop sends SIGTERM, and SIGKILL after the grace period. It returns an error
// unless the process ended in time and with status 0.
func (p *Process) Stop(grace time.Duration) error {
	defer p.Kill()
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-p.exited:
		return p.exitErr
	case <-time.After(grace):
		return fmt.Errorf("%s was still running %s after SIGTERM", p.name(), grace)
	}
}

// Tail returns the last lines of the log.
func (p *Process) Tail(lines int) string {
	log, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

func (p *Process) name() string { return filepath.Base(p.cmd.Path) }
