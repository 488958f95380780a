// Command demo starts the lab and the built operator, and shows what a buffer is
// for: it times the same burst of pods without one and with one.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/tools"
)

func main() {
	keep := flag.Bool("keep", false, "leave the lab running afterwards, until Ctrl-C")
	bootTime := flag.Duration("boot-time", 20*time.Second, "how long a simulated machine takes to boot")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, newNarrator(os.Stdout), *bootTime, *keep)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err != nil && interrupted:
		fmt.Fprintln(os.Stderr, "\nInterrupted; the lab has stopped.")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, say *narrator, bootTime time.Duration, keep bool) error {
	if _, err := lab.Binary(); err != nil {
		return err
	}
	say.chapter("A real control plane and real Cluster API controllers; only the machines are simulated")
	options := lab.Full()
	options.Logf = say.line
	l, err := lab.Start(ctx, options)
	if err != nil {
		return err
	}
	defer l.Close()

	say.line("starting headroom")
	if err := l.InstallHeadroom(ctx); err != nil {
		return err
	}
	operator, err := l.StartOperator(ctx, lab.OperatorOptions{Args: []string{"--scale-down-delay=30s"}})
	if err != nil {
		return err
	}
	if err := play(ctx, l, say, bootTime); err != nil {
		return fmt.Errorf("%w\nthe operator's log ends:\n%s", errors.Join(err, operator.Faults()), operator.Tail(20))
	}

	if keep {
		kubectl, err := tools.Path(ctx, "kubectl", say.line)
		if err != nil {
			return err
		}
		say.chapter("The lab stays up until Ctrl-C. In another terminal:")
		say.verbatim(fmt.Sprintf(`export KUBECONFIG=%s PATH=%s:"$PATH"
kubectl -n %s get capacitybuffers,pods
kubectl -n %[3]s scale capacitybuffer/%s --replicas=12
kubectl -n %s get machinedeployments,machines
curl %s/metrics
tail -f %s`, l.Kubeconfig, filepath.Dir(kubectl), namespace, workload, lab.MachineNamespace, operator.URL, operator.LogFile()))
		<-ctx.Done()
	}
	return operator.Stop()
}
