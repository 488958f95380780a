package cli

import (
	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/operator/internal/options"
	"github.com/headroom-operator/headroom/operator/internal/run"
)

func runCommand() *cobra.Command {
	var o options.Run
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the operator",
		Example: `  # Against the current kubeconfig, saying what it would buy and changing no machine
  headroom run --leader-elect=false --dry-run

  # On a cluster without Cluster API
  headroom run --strategy buffer.x-k8s.io/active-capacity=placeholder

  # With the Machines in a management cluster
  headroom run --cloud-config management.yaml --node-group-auto-discovery clusterapi:namespace=prod,clusterName=prod`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log, err := observability.NewLogger(cmd.ErrOrStderr(), o.LogFormat, o.Verbosity)
			if err != nil {
				return err
			}
			return run.Operator(logr.NewContext(cmd.Context(), log), &o)
		},
	}
	o.AddFlags(cmd.Flags())
	return cmd
}
