package suite

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/headroom-operator/headroom/e2e/repo"
	"github.com/headroom-operator/headroom/e2e/tools"
)

// Tool returns the path of a program of the catalog, and skips the test on a machine that cannot get it.
func Tool(t *testing.T, name string) string {
	t.Helper()
	path, err := tools.Path(t.Context(), name, t.Logf)
	if errors.Is(err, tools.ErrUnavailable) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return path
}

// InRepo runs a program at the top of the repository, with more NAME=value
// entries in its environment. The error holds what it wrote to standard error.
func InRepo(t *testing.T, env []string, program string, args ...string) (string, error) {
	t.Helper()
	root, err := repo.Path(".")
	if err != nil {
		return "", err
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = root, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, output, &stderr)
	}
	return string(output), err
}
