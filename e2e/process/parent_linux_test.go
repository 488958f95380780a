package process

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

const parentEnv = "PROCESS_TEST_PARENT"

func TestAChildDiesWithAKilledParent(t *testing.T) {
	if os.Getenv(parentEnv) != "" {
		actAsParent(t)
	}

	// The child logs to this pipe, so the pipe closes only when the child is gone.
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), parentEnv+"=1")
	parent.Stdout = writer
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	writer.Close()
	if err := reader.SetDeadline(time.Now().Add(30 * time.Second)); err != nil {
		t.Fatal(err)
	}
	greeting := make([]byte, 2)
	if _, err := io.ReadFull(reader, greeting); err != nil || string(greeting) != "up" {
		t.Fatalf("the child did not start: read %q, %v", greeting, err)
	}

	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait() // It reports the kill.
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("the child outlived its parent: %v", err)
	}
}

func actAsParent(t *testing.T) {
	child, err := Command{Path: "sh", Args: []string{"-c", "echo up; exec sleep 60"}, LogFile: "/dev/stdout"}.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Fatalf("the child ended first: %v", child.Wait(t.Context()))
}
