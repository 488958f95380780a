package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/process"
)

const (
	floorName      = "Floor"
	headroomName   = "Headroom"
	autoscalerName = "Cluster Autoscaler"
)

// A contender is a program that keeps buffers.
type contender struct {
	name  string
	start func(context.Context, *world) (*process.Process, error)
}

func contenders() []contender {
	all := []contender{{headroomName, func(ctx context.Context, w *world) (*process.Process, error) {
		operator, err := startHeadroom(ctx, w)
		if err != nil {
			return nil, err
		}
		return operator.Process, nil
	}}}
	if os.Getenv(lab.AutoscalerEnv) != "" {
		all = append(all, contender{autoscalerName, startAutoscaler})
	}
	return all
}

// startHeadroom runs the operator with its defaults, leader election included.
func startHeadroom(ctx context.Context, w *world, flags ...string) (*lab.Operator, error) {
	return w.StartOperator(ctx, lab.OperatorOptions{NoWait: true, Args: append([]string{"--leader-elect=true"}, flags...)})
}

// startAutoscaler tunes it in its favour. It runs as the operator's user, whose requests are audited.
func startAutoscaler(ctx context.Context, w *world) (*process.Process, error) {
	everything := []string{"*"}
	if err := w.Grant(ctx, "autoscaler", rbacv1.PolicyRule{APIGroups: everything, Resources: everything, Verbs: everything}); err != nil {
		return nil, err
	}
	autoscaler, err := w.StartAutoscaler(ctx, "--kubeconfig="+w.OperatorKubeconfig, "--cloud-config="+w.OperatorKubeconfig, "--v=0",
		"--kube-client-qps=500", "--kube-client-burst=1000", "--scale-down-unneeded-time=10m", "--unremovable-node-recheck-timeout=5m",
		"--capacity-buffer-controller-enabled", "--capacity-buffer-pod-injection-enabled")
	if err != nil {
		return nil, err
	}
	return autoscaler.Process, nil
}

// serve starts a contender, and returns when count buffers have a status, with how long that took.
func (w *world) serve(ctx context.Context, c contender, count int) (*process.Process, time.Duration, error) {
	await, err := w.watchStatuses(ctx)
	if err != nil {
		return nil, 0, err
	}
	began := time.Now()
	running, err := c.start(ctx, w)
	if err != nil {
		return nil, 0, err
	}
	last, err := await(count)
	return running, last.Sub(began), err
}

// stop lets Headroom release its lease, and waits for nothing that is slow to go.
func stop(running *process.Process) { _ = running.Stop(5 * time.Second) }

// usage is a reading of a process from /proc.
type usage struct {
	at              time.Time
	cpu             time.Duration
	rssMiB, peakMiB float64
}

func readUsage(running *process.Process) (usage, error) {
	u, dir := usage{at: time.Now()}, "/proc/"+strconv.Itoa(running.PID())
	stat, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return u, fmt.Errorf("read the process's usage (this needs Linux): %w", err)
	}
	_, after, _ := strings.Cut(string(stat), ") ")
	for _, ticks := range strings.Fields(after)[11:13] { // User and system time, in hundredths of a second.
		n, _ := strconv.Atoi(ticks)
		u.cpu += time.Duration(n) * 10 * time.Millisecond
	}
	status, err := os.ReadFile(dir + "/status")
	for line := range strings.Lines(string(status)) {
		var kib float64
		if _, err := fmt.Sscanf(line, "VmRSS: %f", &kib); err == nil {
			u.rssMiB = kib / 1024
		} else if _, err := fmt.Sscanf(line, "VmHWM: %f", &kib); err == nil {
			u.peakMiB = kib / 1024
		}
	}
	return u, err
}

func (u usage) millicoresSince(before usage) float64 {
	return 1000 * (u.cpu - before.cpu).Seconds() / u.at.Sub(before.at).Seconds()
}

// requests counts the contender's calls since a time, other than watches and the lease's.
func (w *world) requests(since time.Time) (all, writes int, err error) {
	requests, err := w.OperatorRequests(since)
	for _, request := range requests {
		if request.Verb != "watch" && request.Object.Resource != "leases" {
			if all++; request.IsWrite() {
				writes++
			}
		}
	}
	return all, writes, err
}
