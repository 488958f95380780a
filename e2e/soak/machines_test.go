package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

const (
	failingPool     = "failing"
	unchoosablePool = "unchoosable"

	provisionTimeKey = "cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime"
	// provisionTime lets the health check replace a machine first.
	provisionTime = lab.MinNodeStartupTimeout + 10*time.Second

	featureLabel = "example.com/feature"
)

var (
	spotNotice = corev1.Taint{Key: "example.com/spot-notice", Effect: corev1.TaintEffectNoSchedule}
	// withLateAgents joins with a taint, one of its GPUs and without its label.
	withLateAgents = sim.Machine{
		Capacity: lab.Resources(fmt.Sprint(lab.GPU, "=", perNode)), Labels: map[string]string{featureLabel: "on"},
		Startup: sim.After(time.Second), StartupTaints: []corev1.Taint{{Key: "node.cilium.io/agent-not-ready", Effect: corev1.TaintEffectNoSchedule}},
		LateLabels: []string{featureLabel}, LateResources: []corev1.ResourceName{lab.GPU}, EarlyResources: lab.Resources(fmt.Sprint(lab.GPU, "=1")),
	}
)

func needingAgents(pod *corev1.PodTemplateSpec) {
	pod.Spec.NodeSelector[featureLabel] = "on"
	pod.Spec.Containers[0].Resources.Limits = lab.Resources(fmt.Sprint(lab.GPU, "=1"))
}

// An injury befalls a node that has arrived. Its cure is what Headroom leaves to an administrator.
type injury struct {
	name       string
	hurt, cure func(ctx context.Context, p *pool, node string) error
}

var injuries = []injury{
	{name: "tainted", hurt: func(ctx context.Context, p *pool, node string) error {
		// The server refuses the same taint twice, as after a lost reply.
		return unless(apierrors.IsInvalid, p.TaintNode(ctx, node, spotNotice))
	}},
	{name: "robbed of their GPUs", hurt: func(ctx context.Context, p *pool, node string) error { return p.SetNodeGPUs(ctx, node, 0) }},
	{
		name: "turned unready",
		hurt: func(ctx context.Context, p *pool, node string) error {
			return p.SetNodeReady(ctx, node, corev1.ConditionFalse)
		},
		cure: func(ctx context.Context, p *pool, node string) error {
			return p.SetNodeReady(ctx, node, corev1.ConditionTrue)
		},
	},
	{name: "deleted", hurt: func(ctx context.Context, p *pool, node string) error { return p.DeleteNode(ctx, node) }, cure: deleteMachineOf},
}

func deleteMachineOf(ctx context.Context, p *pool, node string) error {
	machines, err := p.groups[0].Machines(ctx)
	for _, machine := range machines {
		if name, _, _ := unstructured.NestedString(machine.Object, "status", "nodeRef", "name"); name == node {
			return p.Management.Dynamic.Resource(machineResource("Machine")).Namespace(machine.GetNamespace()).Delete(ctx, machine.GetName(), metav1.DeleteOptions{})
		}
	}
	return err
}

func isHurt(node corev1.Node) bool {
	gpus, hasGPUs := node.Status.Allocatable[lab.GPU]
	return hasGPUs && gpus.IsZero() || slices.Contains(node.Spec.Taints, spotNotice) ||
		slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
		})
}

// sicken hurts a node that holds room. The room must be replaced, by one machine, and be good for a burst.
func (p *pool) sicken(ctx context.Context, pass int) {
	injury := injuries[(pass+int(*seed%uint64(len(injuries))))%len(injuries)]
	chunks := 2 + p.random.IntN(2*perNode-1)
	p.wishForOnly(ctx, chunks)
	p.awaitRight(ctx)
	var victim string
	p.await(ctx, "a node of "+p.name+" must be marked as having arrived", func(ctx context.Context) error {
		nodes, err := p.nodes(ctx)
		if i := slices.IndexFunc(nodes, func(node corev1.Node) bool { return node.Annotations[crds.AnnotationWasUsable] != "" }); i >= 0 {
			victim = nodes[i].Name
			return nil
		}
		return errors.Join(err, errors.New("none is"))
	})
	apply := func(change func(context.Context, *pool, string) error) {
		p.await(ctx, "change the node "+victim, func(ctx context.Context) error { return unless(apierrors.IsNotFound, change(ctx, p, victim)) })
	}

	p.writeOff(1)
	apply(injury.hurt)
	p.count("nodes "+injury.name, 1)
	p.burstOf(ctx, chunks-1)
	if injury.cure != nil {
		apply(injury.cure)
	}
	p.empty(ctx)
	p.writeOff(0)
}

func (p *pool) writeOff(machines int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writtenOff = machines
}

// fail has the group make machines that report a failure or, every other time, that never
// join and that a health check replaces. Headroom must back off, and recover when that ends.
func (p *pool) fail(ctx context.Context, pass int) {
	group := p.groups[0]
	broken, outage := group.Spec.Machine, "outages in which machines report a failure"
	if pass%2 == 0 {
		broken.Failures, broken.FailureMessage = math.MaxInt32, "the account has used up its quota"
	} else {
		broken.NeverJoins, outage = true, "outages in which machines never join"
	}
	makeLike := func(machine sim.Machine) {
		p.await(ctx, "change the machines of "+p.name, func(ctx context.Context) error { return group.SetMachine(ctx, machine) })
	}
	makeLike(broken)
	began := time.Now()
	p.wishForOnly(ctx, 1+p.random.IntN(2*perNode))
	p.await(ctx, "Headroom must back off from "+p.name, func(ctx context.Context) error {
		object, err := group.Get(ctx)
		if err != nil {
			return err
		}
		return backedOffSince(object, began)
	})
	p.count(outage, 1)
	makeLike(group.Spec.Machine)
	p.awaitRight(ctx)
	p.empty(ctx)
}

func backedOffSince(group *unstructured.Unstructured, since time.Time) error {
	if backoff := stateOf(group).Backoff; backoff == nil || backoff.Until.Before(since) {
		return fmt.Errorf("its state is %s", group.GetAnnotations()[crds.AnnotationState])
	}
	return nil
}

// rollOut changes the demand while Cluster API replaces every machine. The pool has no pods then, since a rollout evicts them.
func (p *pool) rollOut(ctx context.Context, pass int) {
	group, version := p.groups[0], fmt.Sprint("v1.34.", pass)
	p.wishForOnly(ctx, 1+p.random.IntN(2*perNode))
	p.awaitRight(ctx)
	p.await(ctx, "begin a rollout", func(ctx context.Context) error {
		return group.Patch(ctx, map[string]any{"spec": map[string]any{"template": map[string]any{"spec": map[string]any{"version": version}}}})
	})
	linger(ctx, p.random, 2*time.Second)
	p.wishForOnly(ctx, 1+p.random.IntN(2*perNode))
	p.await(ctx, "the rollout must end, with as many machines as are needed", func(ctx context.Context) error {
		machines, err := group.Machines(ctx)
		return cmp.Or(err, rolledOut(machines, nodesFor(p.chunks()), version))
	})
	p.awaitRight(ctx)
	p.count("rollouts", 1)
}

func rolledOut(machines []unstructured.Unstructured, want int, version string) error {
	for _, machine := range machines {
		if has, _, _ := unstructured.NestedString(machine.Object, "spec", "version"); has != version {
			return fmt.Errorf("%s has the version %q", machine.GetName(), has)
		}
	}
	if len(machines) != want {
		return fmt.Errorf("there are %d, want %d", len(machines), want)
	}
	return nil
}

// growOnly leaves empty machines in a pool whose cloud would choose which one goes. The watch sees that they stay.
func (p *pool) growOnly(ctx context.Context, _ int) {
	p.wishForOnly(ctx, p.capacity())
	p.awaitRight(ctx)
	p.wishFor(ctx, 0, wish{})
}
