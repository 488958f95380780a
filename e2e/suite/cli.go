package suite

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/proxy"
)

// A CLI runs the built command as the administrator, in a directory of its own.
// Its context has no namespace, so pass -n.
type CLI struct {
	Kubeconfig, Dir, Stdin string
	f                      *Fixture
}

// A Printout is what a command left behind.
type Printout struct {
	Out, Err string
	Code     int
	f        *Fixture
}

// CLI returns a command line for the test's cluster.
func (f *Fixture) CLI() *CLI { return &CLI{Kubeconfig: f.Kubeconfig, Dir: f.T.TempDir(), f: f} }

// Proxied leads the command's requests through a proxy from now on.
func (c *CLI) Proxied() (p *proxy.Proxy) {
	c.f.T.Helper()
	p, c.Kubeconfig = c.f.proxyFor(c.Kubeconfig)
	return p
}

// Command returns a command that has not started.
func (c *CLI) Command(ctx context.Context, args ...string) *exec.Cmd {
	c.f.T.Helper()
	binary, err := lab.Binary()
	c.f.Check(err)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Stdin, cmd.Env = c.Dir, strings.NewReader(c.Stdin), append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig)
	return cmd
}

// Run runs a command to its end, whatever its exit code.
func (c *CLI) Run(args ...string) Printout {
	c.f.T.Helper()
	ctx, cancel := context.WithTimeout(c.f.T.Context(), 2*patience)
	defer cancel()
	var out, stderr bytes.Buffer
	cmd := c.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &out, &stderr
	if err, exit := cmd.Run(), new(*exec.ExitError); !errors.As(err, exit) {
		c.f.Check(err)
	}
	p := Printout{Out: out.String(), Err: stderr.String(), Code: cmd.ProcessState.ExitCode(), f: c.f}
	if p.Code != 0 && p.Code != 1 {
		c.f.T.Fatalf("headroom %v crashed or hung with code %d:\n%s%s", args, p.Code, p.Out, p.Err)
	}
	return p
}

// OK runs a command that must succeed.
func (c *CLI) OK(args ...string) Printout {
	c.f.T.Helper()
	return c.exits(0, args)
}

// Fails runs a command that must fail.
func (c *CLI) Fails(args ...string) Printout {
	c.f.T.Helper()
	return c.exits(1, args)
}

func (c *CLI) exits(code int, args []string) Printout {
	c.f.T.Helper()
	p := c.Run(args...)
	if p.Code != code {
		c.f.T.Fatalf("headroom %v exited with %d, want %d:\n%s%s", args, p.Code, code, p.Out, p.Err)
	}
	return p
}

// Await runs a command until its output matches every pattern.
func (c *CLI) Await(args []string, patterns ...string) (p Printout) {
	c.f.T.Helper()
	c.f.Eventually(func(context.Context) error {
		p = c.Run(args...)
		return p.matches(patterns)
	})
	return p
}

func (p Printout) matches(patterns []string) error {
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(p.Out + p.Err) {
			return fmt.Errorf("no match for `%s` in:\n%s%s", pattern, p.Out, p.Err)
		}
	}
	return nil
}

// Has fails the test unless each regular expression matches somewhere in the output.
func (p Printout) Has(patterns ...string) Printout {
	p.f.T.Helper()
	p.f.Check(p.matches(patterns))
	return p
}

// Lacks fails the test if the regular expression matches.
func (p Printout) Lacks(pattern string) Printout {
	p.f.T.Helper()
	if p.matches([]string{pattern}) == nil {
		p.f.T.Fatalf("a match for `%s` in:\n%s%s", pattern, p.Out, p.Err)
	}
	return p
}

// Decode reads the output as JSON.
func (p Printout) Decode(into any) {
	p.f.T.Helper()
	p.f.Check(json.Unmarshal([]byte(p.Out), into))
}
