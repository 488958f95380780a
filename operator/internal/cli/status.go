package cli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-operator/headroom/operator/internal/render"
)

const (
	watchInterval = time.Second
	clearScreen   = "\x1b[H\x1b[2J"
)

type status struct {
	session
	output     format
	all, watch bool
}

func statusCommand() *cobra.Command {
	var s status
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show whether the spare room is there, and what it costs",
		Example: `  # The buffers of the current namespace, and the node groups
  headroom status

  # All buffers, again whenever something changes
  headroom status -A --watch`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context(), cmd.OutOrStdout()) },
	}
	s.addFlags(cmd)
	s.output.addFlag(cmd)
	cmd.Flags().BoolVarP(&s.all, "all-namespaces", "A", false, "Show the buffers of all namespaces")
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "Show it again whenever it changes")
	return cmd
}

func (s *status) run(ctx context.Context, out io.Writer) error {
	v := &viewer{session: &s.session}
	if !s.all {
		v.inNamespace, _ = s.namespace()
	}
	if err := v.start(ctx); err != nil {
		return err
	}
	defer v.close()
	for last := ""; ; {
		text, err := s.frame(ctx, v, out)
		switch {
		case err != nil && last == "":
			return err
		case ctx.Err() != nil && last != "":
			return nil
		case err != nil: // A watch outlasts an API server's restart.
			notes := []string{"Trying again, after: " + err.Error()}
			text, _ = s.output.text(out, view{Notes: notes}, func(p *render.Page) { p.Notes(notes) })
		}
		if text != last {
			if _, err := io.WriteString(out, s.separator(out, last == "")+text); err != nil {
				return err
			}
		}
		if last = text; !s.watch {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
		}
	}
}

func (s *status) frame(ctx context.Context, v *viewer, out io.Writer) (string, error) {
	seen, err := v.look(ctx)
	if err != nil {
		return "", err
	}
	if len(seen.Buffers) == 0 && !s.all {
		seen.Notes = append(seen.Notes, "Only the namespace "+v.inNamespace+" is shown; -A shows all.")
	}
	return s.output.text(out, seen, func(p *render.Page) {
		p.Status(seen.Report, s.all)
		p.Notes(seen.Notes)
	})
}

func (s *status) separator(out io.Writer, first bool) string {
	switch {
	case s.watch && s.output == "" && render.IsTerminal(out):
		return clearScreen
	case first || s.output == "json":
		return ""
	default:
		return "---\n"
	}
}
