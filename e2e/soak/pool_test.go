package soak

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

const (
	poolKey = "lab.headroom.sh/pool"
	// perNode is how many pods a node takes. All are alike, so that what a pool needs is plain arithmetic.
	perNode = 4
	// mostRest is the longest pause between two passes. It leaves some of two cores to the operator.
	mostRest = 3 * time.Second
)

// A pool is some nodes, and a namespace whose buffers and pods run only there. One goroutine drives it.
type pool struct {
	*storm
	name        string
	specs       []lab.GroupSpec
	staticNodes int
	// play makes one pass, and is called at least passes times. Without it, the pool is not driven.
	play   func(p *pool, ctx context.Context, pass int)
	passes int
	// released says that the oldest release knows all that the pool uses, so it is driven before the upgrade too.
	released bool
	// lasting says that what Headroom has bought stays to the end.
	lasting bool
	// affordable is how many machines a cap allows, if that is fewer than the groups do.
	affordable int
	// shape and editBuffer add to the pool's pods and buffers.
	shape      func(*corev1.PodTemplateSpec)
	editBuffer func(*crds.CapacityBuffer)

	groups     []*lab.Group
	nodePool   *lab.NodePool
	firstNodes []string
	random     *rand.Rand
	wishes     [3]wish
	podsMade   int
	hasBurst   bool

	// The watchers read the rest.
	mu sync.Mutex
	// pods names those that must not go.
	pods []string
	// peaks holds the most demand of each round that a cache may still show, the present one first.
	peaks []peak
	// writtenOff is how many machines beyond the need are excused, since others have a fault.
	writtenOff int
	seen       map[string]groupState
}

// A wish is what a buffer asks for; without a strategy, there is no buffer.
type wish struct {
	strategy string
	chunks   int
}

type peak struct {
	chunks, pods int
	ended        time.Time
}

func (p *pool) create(ctx context.Context) error {
	p.seen, p.peaks = map[string]groupState{}, make([]peak, 1)
	if err := p.EnsureNamespace(ctx, p.name); err != nil {
		return err
	}
	template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: "pod"}, Template: p.template()}
	if _, err := p.Kube.CoreV1().PodTemplates(p.name).Create(ctx, template, metav1.CreateOptions{}); err != nil {
		return err
	}
	for i := range p.staticNodes {
		if _, err := p.Kube.CoreV1().Nodes().Create(ctx, p.machine(sim.Machine{}).Node(fmt.Sprint(p.name, "-", i)), metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	for i, spec := range p.specs {
		spec.Name, spec.Machine = fmt.Sprint(p.name, "-", i), p.machine(spec.Machine)
		spec.Annotations = labels.Merge(labels.Set{crds.AnnotationHourlyPrice: fmt.Sprint(usualPrice)}, spec.Annotations)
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
	return lab.Await(ctx, p.groupsAreBack)
}

// machine adds what all the pool's machines have.
func (p *pool) machine(m sim.Machine) sim.Machine {
	capacity := lab.Resources(fmt.Sprintf("cpu=%d,memory=16Gi", perNode))
	maps.Copy(capacity, m.Capacity)
	m.Capacity, m.Boot, m.Labels = capacity, sim.After(500*time.Millisecond), labels.Merge(m.Labels, labels.Set{poolKey: p.name})
	return m
}

func (p *pool) nodes(ctx context.Context) ([]corev1.Node, error) {
	list, err := p.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: poolKey + "=" + p.name})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (p *pool) template() corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": p.name}}, Spec: corev1.PodSpec{
		NodeSelector: map[string]string{poolKey: p.name},
		Containers:   []corev1.Container{{Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Requests: lab.Resources("cpu=1")}}},
	}}
	if p.shape != nil {
		p.shape(&template)
	}
	return template
}

// capacity is how many pods the pool takes at its largest.
func (p *pool) capacity() int {
	nodes := p.staticNodes
	for _, spec := range p.specs {
		nodes += spec.Max
	}
	return cmp.Or(p.affordable, nodes) * perNode
}

func (p *pool) chunks() (sum int) {
	for _, w := range p.wishes {
		sum += w.chunks
	}
	return sum
}

// drive makes the pool's passes, and goes on until the calm. In the short storm, only the release's pools go on.
func (p *pool) drive(ctx context.Context, calm <-chan struct{}) {
	if !p.released {
		p.awaitSignal(ctx, p.upgraded)
	}
	for pass := 0; ctx.Err() == nil && (pass < p.passes || !closed(calm) && (p.size.whole || p.released)); pass++ {
		p.play(p, ctx, pass)
		select {
		case <-calm:
		case <-ctx.Done():
		case <-time.After(time.Duration(p.random.Int64N(int64(mostRest)))):
		}
	}
}

// churn is the play of the pools whose demand is random.
func (p *pool) churn(ctx context.Context, pass int) {
	switch chance := p.random.IntN(8); {
	case pass == 0 || chance == 0:
		p.lure(ctx)
	case closed(p.upgraded) && (!p.hasBurst || chance == 1):
		p.burst(ctx)
	case chance == 2:
		p.empty(ctx)
	default:
		p.round(ctx)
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
	// A process can have seen no demand from before its start.
	oldest := p.oldestStart()
	p.peaks[0].ended = time.Now()
	p.peaks = slices.Concat([]peak{{chunks: p.chunks(), pods: len(p.pods)}, p.peaks[0]},
		slices.DeleteFunc(p.peaks[1:], func(round peak) bool { return round.ended.Before(oldest) }))
}

func (p *pool) raisePeak() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.peaks[0] = peak{chunks: max(p.peaks[0].chunks, p.chunks()), pods: max(p.peaks[0].pods, len(p.pods))}
}

func (p *pool) addPods(ctx context.Context, count int) {
	for range count {
		p.podsMade++
		template := p.template()
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", p.podsMade), Labels: template.Labels}, Spec: template.Spec}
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

// podsRun returns an error unless every pod of the pool runs.
func (p *pool) podsRun(ctx context.Context) error {
	list, err := p.Kube.CoreV1().Pods(p.name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	return allRun(p.pods, list.Items)
}

func allRun(names []string, pods []corev1.Pod) error {
	for _, name := range names {
		i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == name })
		if i < 0 {
			return fmt.Errorf("%s is missing", name)
		} else if pods[i].Status.Phase != corev1.PodRunning {
			return fmt.Errorf("%s does not run: %v", name, pods[i].Status.Conditions)
		}
	}
	return nil
}
