package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/headroom-operator/headroom/operator/internal/connect"
)

const (
	clientQPS, clientBurst = 100, 200
	completionTimeout      = 3 * time.Second
)

// target is the cluster that a command is about, chosen by kubectl's flags.
type target struct {
	flags   *genericclioptions.ConfigFlags
	timeout time.Duration
	// writes lifts the guard that keeps a command from changing anything.
	writes bool
}

func (t *target) addFlags(cmd *cobra.Command, timeout time.Duration) {
	t.flags = genericclioptions.NewConfigFlags(true)
	t.flags.CacheDir = nil // Nothing is cached.
	kubectl := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	t.flags.AddFlags(kubectl)
	// All of them work; the help lists those in daily use.
	kubectl.VisitAll(func(f *pflag.Flag) {
		f.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace", "as"}, f.Name)
	})
	cmd.Flags().AddFlagSet(kubectl)
	cmd.Flags().DurationVar(&t.timeout, "timeout", timeout, "How long to wait for the cluster before giving up")
	completeFlag(cmd, "namespace", t.completion(func(ctx context.Context, c *connect.Cluster) (names []string, err error) {
		list, err := c.Kube.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, namespace := range list.Items {
			names = append(names, namespace.Name)
		}
		return names, nil
	}))
	completeFlag(cmd, "context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := t.flags.ToRawKubeConfigLoader().RawConfig() // A completion has nowhere to report to.
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // It fails only for a flag that does not exist.
}

// completion offers the names that list finds in the cluster.
func (t *target) completion(list func(context.Context, *connect.Cluster) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		if cluster, err := t.connect(); err == nil {
			names, _ = list(ctx, cluster)
		}
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }), cobra.ShellCompDirectiveNoFileComp
	}
}

func (t *target) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if t.timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, t.timeout, fmt.Errorf("gave up after %s (--timeout)", t.timeout))
}

// namespace returns that of --namespace or of the context, and whether it was the flag.
func (t *target) namespace() (name string, explicit bool) {
	name, explicit, _ = t.flags.ToRawKubeConfigLoader().Namespace() // connect reports a bad kubeconfig.
	return name, explicit
}

func (t *target) config() (*rest.Config, error) {
	klog.SetLogger(logr.Discard()) // Whatever matters comes back as an error.
	config, err := t.flags.ToRESTConfig()
	if err != nil && !clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("load the kubeconfig: %w", err)
	}
	// Left to itself, it would try a port on this machine as kubectl does.
	if raw, _ := t.flags.ToRawKubeConfigLoader().RawConfig(); err != nil ||
		config.Host == clientcmd.ClusterDefaults.Server && raw.CurrentContext+*t.flags.Context+*t.flags.APIServer == "" {
		return nil, errors.New("there is no cluster to talk to: pass --kubeconfig or --context, or set KUBECONFIG")
	}
	return config, nil
}

func (t *target) connect() (*connect.Cluster, error) {
	config, err := t.config()
	if err != nil {
		return nil, err
	}
	return t.clients(config)
}

func (t *target) clients(config *rest.Config) (*connect.Cluster, error) {
	config = rest.CopyConfig(config)
	if config.QPS, config.Burst = clientQPS, clientBurst; !t.writes {
		config.Wrap(connect.Guard(connect.ReadOnly))
	}
	return connect.NewCluster(config)
}
