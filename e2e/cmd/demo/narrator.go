package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// A narrator prints the story. On a terminal it also keeps a clock running
// beside the latest state.
type narrator struct {
	out      *os.File
	terminal bool
	state    string // the progress line that is showing, if any
}

func newNarrator(out *os.File) *narrator {
	return &narrator{out: out, terminal: term.IsTerminal(int(out.Fd()))}
}

func (n *narrator) chapter(title string) {
	n.endProgress()
	if n.terminal && os.Getenv("NO_COLOR") == "" {
		title = "\x1b[1m" + title + "\x1b[0m"
	}
	fmt.Fprintf(n.out, "\n%s\n", title)
}

func (n *narrator) line(format string, args ...any) {
	n.verbatim(fmt.Sprintf(format, args...))
}

func (n *narrator) verbatim(text string) {
	n.endProgress()
	for line := range strings.Lines(text) {
		fmt.Fprintf(n.out, "  %s\n", strings.TrimRight(line, "\n"))
	}
}

// progress leaves one line behind for each state.
func (n *narrator) progress(elapsed time.Duration, state string) {
	changed := state != n.state
	if changed {
		n.endProgress()
	}
	n.state = state
	line := fmt.Sprintf("  %5.1fs  %s", elapsed.Seconds(), state)
	if n.terminal {
		fmt.Fprint(n.out, "\r"+line)
	} else if changed {
		fmt.Fprintln(n.out, line)
	}
}

func (n *narrator) endProgress() {
	if n.terminal && n.state != "" {
		fmt.Fprintln(n.out)
	}
	n.state = ""
}
