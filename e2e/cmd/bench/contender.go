package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/process"
	"github.com/headroom-operator/headroom/e2e/tools"
)

// releaseCommit is the release that Headroom is compared with.
const releaseCommit = "c9330a6c6a0a12935ee6a76f2993bf4eab5fdf54"

const (
	floorName      = "Floor"
	releaseName    = "c9330a6"
	headroomName   = "Headroom"
	autoscalerName = "Cluster Autoscaler"
	karpenterName  = "Karpenter"

	autoscalerRole = "autoscaler"
	scanInterval   = time.Second
)

// releaseDir has the release's files and binary. It is empty if the release is not measured.
var releaseDir string

func findRelease(ctx context.Context) (err error) {
	if !isChosen("release") {
		return nil
	}
	if releaseDir, err = tools.Checkout(ctx, releaseCommit, log.Printf); errors.Is(err, tools.ErrNoHistory) {
		log.Printf("the release %s is not measured, because %v", releaseName, err)
		return nil
	}
	return err
}

func isChosen(contender string) bool {
	return len(*chosenContenders) == 0 || slices.Contains(*chosenContenders, contender)
}

// A contender is a program that keeps buffers.
type contender struct {
	name string
	// polls says that it never comes to rest.
	polls bool
	// install gives the operator's user the rights that the program runs with.
	install func(context.Context, *world) error
	// start returns the process and the URL of its HTTP endpoints.
	start func(ctx context.Context, w *world, kubeconfig string) (*process.Process, string, error)
	// startForDay starts it on a whole lab, with the day's scale-down delay and the right to evict.
	// The release has none, since it cannot consolidate.
	startForDay func(context.Context, *lab.Lab) (*process.Process, error)
}

// headrooms returns the chosen versions of Headroom.
func headrooms() (chosen []contender) {
	if releaseDir != "" {
		chosen = append(chosen, contender{
			name: releaseName,
			install: func(ctx context.Context, w *world) error {
				return errors.Join(w.InstallRelease(ctx, releaseDir), w.revoke(ctx))
			},
			start: startOperator(filepath.Join(releaseDir, "bin", "headroom")),
		})
	}
	if isChosen("headroom") {
		chosen = append(chosen, contender{
			name:        headroomName,
			install:     func(ctx context.Context, w *world) error { return errors.Join(w.InstallHeadroom(ctx), w.revoke(ctx)) },
			start:       startOperator(""),
			startForDay: startHeadroomForDay,
		})
	}
	return chosen
}

func contenders() []contender {
	chosen := headrooms()
	if isChosen("autoscaler") && os.Getenv(lab.AutoscalerEnv) != "" {
		chosen = append(chosen, contender{name: autoscalerName, polls: true, install: grantEverything, start: startAutoscaler, startForDay: startAutoscalerForDay})
	}
	return chosen
}

// startOperator runs a binary with its defaults, leader election included.
func startOperator(binary string) func(context.Context, *world, string) (*process.Process, string, error) {
	return func(ctx context.Context, w *world, kubeconfig string) (*process.Process, string, error) {
		operator, err := w.StartOperator(ctx, lab.OperatorOptions{
			Binary: binary, NoWait: true,
			Args: []string{"--leader-elect=true", "--kubeconfig=" + kubeconfig, fmt.Sprint("--profiling=", *profile != "")},
		})
		if err != nil {
			return nil, "", err
		}
		return operator.Process, operator.URL, nil
	}
}

func grantEverything(ctx context.Context, w *world) error {
	everything := []string{"*"}
	return w.Grant(ctx, autoscalerRole, rbacv1.PolicyRule{APIGroups: everything, Resources: everything, Verbs: everything})
}

// revoke undoes grantEverything.
func (w *world) revoke(ctx context.Context) error {
	if err := w.kube.RbacV1().ClusterRoleBindings().Delete(ctx, autoscalerRole, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// startAutoscaler tunes it in its favour. It runs as the operator's user, whose requests are audited.
func startAutoscaler(ctx context.Context, w *world, kubeconfig string) (*process.Process, string, error) {
	autoscaler, err := w.StartAutoscaler(ctx, "--kubeconfig="+kubeconfig, "--cloud-config="+w.OperatorKubeconfig, "--v=0", "--scan-interval="+scanInterval.String(),
		"--kube-client-qps=500", "--kube-client-burst=1000", "--scale-down-unneeded-time=10m", "--unremovable-node-recheck-timeout=5m",
		"--capacity-buffer-controller-enabled", "--capacity-buffer-pod-injection-enabled")
	if err != nil {
		return nil, "", err
	}
	return autoscaler.Process, autoscaler.URL, nil
}

func startHeadroomForDay(ctx context.Context, l *lab.Lab) (*process.Process, error) {
	if err := l.AllowEvictions(ctx); err != nil {
		return nil, err
	}
	operator, err := l.StartOperator(ctx, lab.OperatorOptions{Args: []string{"--leader-elect=true", "--scale-down-delay=" + scaleDownDelay.String()}})
	if err != nil {
		return nil, err
	}
	return operator.Process, nil
}

// startAutoscalerForDay cuts its waits beyond what the lab does, since a second is a long time in the day.
func startAutoscalerForDay(ctx context.Context, l *lab.Lab) (*process.Process, error) {
	autoscaler, err := l.StartAutoscaler(ctx,
		"--capacity-buffer-controller-enabled", "--capacity-buffer-pod-injection-enabled",
		"--scale-down-unneeded-time="+scaleDownDelay.String(), "--scale-down-utilization-threshold=0.5",
		"--scan-interval=250ms", "--unremovable-node-recheck-timeout=250ms", "--max-drain-parallelism=10",
		// Otherwise it buys nothing for pods that are less than 2 s old.
		"--bypassed-scheduler-names=default-scheduler",
		// Otherwise a node that Cluster API has yet to initialize looks useless, and it buys another.
		"--startup-taint=node.cluster.x-k8s.io/uninitialized",
		"--write-status-configmap=false")
	if err != nil {
		return nil, err
	}
	return autoscaler.Process, nil
}
