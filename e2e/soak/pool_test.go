package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

const (
	poolKey = "lab.headroom.sh/pool"
	// perNode is how many pods a node takes. All are alike, so that what a pool needs is plain arithmetic.
	perNode = 4
)

// A pool is some nodes, and a namespace whose buffers and pods run only there. One goroutine drives it.
type pool struct {
	*storm
	name        string
	specs       []lab.GroupSpec
	staticNodes int
	groups      []*lab.Group
	firstNodes  []string
	random      *rand.Rand

	wishes   [3]wish
	podsMade int

	// The watchers read the rest.
	mu sync.Mutex
	// pods names those that must not go.
	pods []string
	// peaks holds the most demand of this round and of the one before, which a late cache may still show.
	peaks [2]demand
	seen  map[string]groupState
}

// A wish is what a buffer asks for; without a strategy, there is no buffer.
type wish struct {
	strategy string
	chunks   int
}

type demand struct{ chunks, pods int }

func (p *pool) create(ctx context.Context) error {
	if err := p.EnsureNamespace(ctx, p.name); err != nil {
		return err
	}
	template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: "pod"}, Template: corev1.PodTemplateSpec{Spec: p.podSpec()}}
	if _, err := p.Kube.CoreV1().PodTemplates(p.name).Create(ctx, template, metav1.CreateOptions{}); err != nil {
		return err
	}
	machine := sim.Machine{
		Capacity: lab.Resources(fmt.Sprintf("cpu=%d,memory=16Gi", perNode)), Boot: sim.After(500 * time.Millisecond),
		Labels: map[string]string{poolKey: p.name},
	}
	for i := range p.staticNodes {
		if _, err := p.Kube.CoreV1().Nodes().Create(ctx, machine.Node(fmt.Sprint(p.name, "-", i)), metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	p.seen = map[string]groupState{}
	for i, spec := range p.specs {
		spec.Name, spec.Machine = fmt.Sprint(p.name, "-", i), machine
		group, err := p.AddGroup(ctx, spec)
		if err != nil {
			return err
		}
		p.groups, p.seen[spec.Name] = append(p.groups, group), groupState{replicas: spec.Replicas}
		nodes, err := group.AwaitNodes(ctx, spec.Replicas)
		if err != nil {
			return err
		}
		for _, node := range nodes {
			p.firstNodes = append(p.firstNodes, node.Name)
		}
	}
	return nil
}

func (p *pool) nodes(ctx context.Context) ([]corev1.Node, error) {
	list, err := p.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: poolKey + "=" + p.name})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (p *pool) podSpec() corev1.PodSpec {
	return corev1.PodSpec{
		NodeSelector: map[string]string{poolKey: p.name},
		Containers:   []corev1.Container{{Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Requests: lab.Resources("cpu=1")}}},
	}
}

// capacity is how many pods the pool takes at its largest.
func (p *pool) capacity() int {
	nodes := p.staticNodes
	for _, spec := range p.specs {
		nodes += spec.Max
	}
	return nodes * perNode
}

func (p *pool) chunks() (sum int) {
	for _, w := range p.wishes {
		sum += w.chunks
	}
	return sum
}

func (p *pool) churnUntil(ctx context.Context, calm <-chan struct{}) {
	p.lure(ctx)
	for ctx.Err() == nil {
		select {
		case <-calm:
			return
		default:
		}
		switch p.random.IntN(8) {
		case 0:
			p.empty(ctx)
		case 1:
			p.lure(ctx)
		default:
			p.round(ctx)
		}
	}
}

// round changes the demand a few times, and waits until it has been met.
func (p *pool) round(ctx context.Context) {
	for range 1 + p.random.IntN(3) {
		switch i, chance := p.random.IntN(len(p.wishes)), p.random.IntN(10); {
		case chance < 5 || p.chunks() == 0:
			p.wishFor(ctx, i, wish{p.anyStrategy(), 1 + p.random.IntN(8)})
		case chance < 6:
			p.wishFor(ctx, i, wish{})
		case chance < 8:
			p.addPods(ctx, min(1+p.random.IntN(6), 10-len(p.pods)))
		default:
			p.removePods(ctx, p.random.IntN(len(p.pods)+1))
		}
		linger(ctx, p.random, 700*time.Millisecond)
	}
	p.awaitRight(ctx)
}

func (p *pool) awaitRight(ctx context.Context) {
	p.await(ctx, "the buffers of "+p.name+" must come right", p.buffersAreRight)
	p.endRound(ctx)
}

// empty removes all demand, and waits until the groups are as they began.
func (p *pool) empty(ctx context.Context) {
	for i := range p.wishes {
		p.wishFor(ctx, i, wish{})
	}
	p.removePods(ctx, len(p.pods))
	p.await(ctx, "the groups of "+p.name+" must return to their starting size", p.groupsAreBack)
	p.endRound(ctx)
}

// endRound lets the watchers catch up first, so that no purchase is judged by a later demand.
func (p *pool) endRound(ctx context.Context) {
	p.await(ctx, "watch the groups of "+p.name, p.watchHasCaughtUp)
	p.count("rounds of demand met", 1)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.peaks = [2]demand{{p.chunks(), len(p.pods)}, p.peaks[0]}
}

func (p *pool) raisePeak() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.peaks[0] = demand{max(p.peaks[0].chunks, p.chunks()), max(p.peaks[0].pods, len(p.pods))}
}

func (p *pool) addPods(ctx context.Context, count int) {
	for range count {
		p.podsMade++
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", p.podsMade)}, Spec: p.podSpec()}
		p.mu.Lock()
		p.pods = append(p.pods, pod.Name)
		p.mu.Unlock()
		p.raisePeak()
		p.await(ctx, "create a pod", func(ctx context.Context) error {
			_, err := p.Kube.CoreV1().Pods(p.name).Create(ctx, pod, metav1.CreateOptions{})
			return unless(apierrors.IsAlreadyExists, err)
		})
		p.count("workload pods", 1)
	}
}

func (p *pool) removePods(ctx context.Context, count int) {
	for range count {
		p.removePod(ctx, p.pods[p.random.IntN(len(p.pods))])
	}
}

func (p *pool) removePod(ctx context.Context, name string) {
	p.mu.Lock()
	p.pods = slices.DeleteFunc(p.pods, func(pod string) bool { return pod == name })
	p.mu.Unlock()
	p.await(ctx, "delete a pod", func(ctx context.Context) error {
		return unless(apierrors.IsNotFound, p.Kube.CoreV1().Pods(p.name).Delete(ctx, name, *metav1.NewDeleteOptions(0)))
	})
}

func unless(harmless func(error) bool, err error) error {
	if harmless(err) {
		return nil
	}
	return err
}
