package tools

import (
	"fmt"
	"os"
	"os/exec"
	"time"
)

const progressInterval = 20 * time.Second

// runWithProgress runs a command that may take minutes, and keeps saying so.
// The command must come from exec.CommandContext.
func runWithProgress(cmd *exec.Cmd, activity string, logf Logf) error {
	// An interrupt lets the go command stop its compilers; a kill would orphan them.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second

	logf("%s (first use only)", activity)
	started := time.Now()
	done := make(chan error, 1)
	go func() {
		output, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", activity, err, output)
		}
		done <- err
	}()

	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			logf("still %s (%s)", activity, time.Since(started).Round(time.Second))
		}
	}
}
