package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-operator/headroom/operator/internal/forecast"
	"github.com/headroom-operator/headroom/operator/internal/manifest"
	"github.com/headroom-operator/headroom/operator/internal/render"
	"github.com/headroom-operator/headroom/pipeline"
)

type plan struct {
	session
	output format
	source manifest.Source
	// at is zero without --at.
	at   time.Time
	past bool
}

func planCommand() *cobra.Command {
	var p plan
	var at string
	cmd := &cobra.Command{
		Use:   "plan [-f FILE] [--at TIME]",
		Short: "Show what some manifests would buy on this cluster, now or at a later time, and write nothing",
		Example: `  # Before applying a buffer
  headroom plan -f buffer.yaml

  # A whole release, as data
  helm template shop ./chart | headroom plan -n shop -f - -o json

  # What if this node group were added, or its maximum raised?
  headroom plan -f machinedeployment.yaml

  # What the cluster's buffers will ask for at some time
  headroom plan --at "2030-03-01 09:00 Europe/Berlin"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if now := time.Now(); cmd.Flags().Changed("at") {
				var err error
				if p.at, err = pipeline.ParseTime(at, now); err != nil {
					return fmt.Errorf("--at: %w", err)
				}
				p.past = p.at.Before(now)
			}
			p.source.Stdin = cmd.InOrStdin()
			return p.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	p.addFlags(cmd)
	p.output.addFlag(cmd)
	cmd.Flags().StringSliceVarP(&p.source.Paths, "filename", "f", nil, "A file or directory of YAML or JSON, or - for standard input (repeatable)")
	cmd.Flags().BoolVarP(&p.source.Recursive, "recursive", "R", false, "Read the directories within a directory too")
	cmd.Flags().StringVar(&at, "at", "", "Plan for this time, in UTC unless it has an offset or a zone, or for a duration from now (default: now, and the next windows)")
	return cmd
}

func (p *plan) run(ctx context.Context, out io.Writer) error {
	if len(p.source.Paths) == 0 && p.at.IsZero() {
		return errors.New("name the manifests with -f FILE, or -f - for standard input; or plan for the cluster's own buffers with --at TIME")
	}
	if _, err := p.config(); err != nil {
		return err
	}
	var set *manifest.Set
	if len(p.source.Paths) > 0 {
		var err error
		p.source.Namespace, p.source.Enforce = p.namespace()
		if set, err = manifest.Read(p.source); err != nil {
			return err
		}
	}
	f, err := p.forecast(ctx, set)
	if err != nil {
		return err
	}
	if err := p.output.print(out, f, func(page *render.Page) { page.Forecast(f) }); err != nil || set == nil {
		return err
	}
	return f.Mistakes(set)
}

func (p *plan) forecast(ctx context.Context, set *manifest.Set) (*forecast.Forecast, error) {
	ctx, cancel := p.limit(ctx)
	defer cancel()
	v := &viewer{session: &p.session}
	if err := v.start(ctx); err != nil {
		return nil, err
	}
	defer v.close()
	preview := checkedPreview{v.planner, &p.session}
	if _, err := preview.Report(ctx); err != nil {
		return nil, err
	}
	preview.FillDevices(ctx)
	preview.Freeze()
	f, err := forecast.Make(ctx, preview, set, p.at)
	if err != nil {
		return nil, err
	}
	if f.Notes = slices.Concat(p.notes, f.Notes); p.past {
		f.Notes = append(f.Notes, "That time has passed. This is not what was bought then: \"headroom report\" shows the past.")
	}
	if len(f.Skipped) > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("Skipped %s: a plan does not read such objects from files.", render.Some(f.Skipped)))
	}
	return f, nil
}

// checkedPreview fails a report that has not seen all that the operator sees.
type checkedPreview struct {
	*pipeline.Preview
	session *session
}

func (c checkedPreview) Report(ctx context.Context) (*pipeline.Report, error) {
	return c.session.report(ctx, c.Preview)
}
