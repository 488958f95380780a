package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/headroom-operator/headroom/operator/internal/cleanup"
	"github.com/headroom-operator/headroom/operator/internal/steps"
)

func cleanupCommand() *cobra.Command {
	var s session
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Take Headroom's marks and placeholders off the cluster, after an uninstall",
		Long: `Take Headroom's marks and placeholders off the cluster, after an uninstall.

Buffers stay, and so do the machines that Headroom added: to have those given back,
delete the buffers and wait before uninstalling.`,
		Example: `  # List what there is to remove
  headroom cleanup

  # Remove it, where Headroom had a namespace and a management cluster of its own
  headroom cleanup --yes --operator-namespace spare --cloud-config management.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cleanUp(cmd.Context(), cmd.OutOrStdout(), &s) },
	}
	s.addFlags(cmd)
	cmd.Flags().BoolVarP(&s.writes, "yes", "y", false, "Remove what is listed")
	return cmd
}

func cleanUp(ctx context.Context, out io.Writer, s *session) error {
	limited, cancel := s.limit(ctx)
	defer cancel()
	if err := s.open(limited); err != nil {
		return err
	}
	// Without leader election, there is no lease to show that it runs.
	if s.operator != nil && s.operator.Deployment.Status.ReadyReplicas > 0 {
		return fmt.Errorf("the operator %s is running and would put it all back: uninstall it first", s.operator)
	}
	if s.machinesElsewhere() {
		return errElsewhere
	}
	if s.behaviourFlags.Changed("dry-run") && s.behaviour.DryRun {
		s.writes = false
	}
	plan, err := cleanup.Plan(limited, s.blueprint, s.ownNamespace)
	if err != nil {
		return err
	}
	if len(plan) == 0 {
		_, err := fmt.Fprintf(out, "Nothing of Headroom's is left (placeholders were sought in %s, node groups under %s on %s).\n",
			s.ownNamespace, s.blueprint.ClusterAPI.Group, s.blueprint.Management.Config.Host)
		return err
	}
	return steps.Run(ctx, out, plan, s.writes, s.limit)
}
