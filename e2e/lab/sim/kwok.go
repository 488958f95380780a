package sim

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Labels that Karpenter and its KWOK provider put on a Node.
const (
	NodePoolLabel       = "karpenter.sh/nodepool"
	InstanceCPULabel    = "karpenter.kwok.sh/instance-cpu"
	instanceMemoryLabel = "karpenter.kwok.sh/instance-memory"
)

// BootingTaint, as a NodePool's start-up taint, stays on a Node until KWOKNodes.Release.
var BootingTaint = corev1.Taint{Key: "lab.headroom.sh/booting", Effect: corev1.TaintEffectNoSchedule}

// KWOKNodes finishes the Nodes that Karpenter's KWOK provider creates, as their kubelets would.
type KWOKNodes struct {
	loop   *loop
	client kubernetes.Interface
	nodes  corelisters.NodeLister
	delays *delays
}

// NewKWOKNodes returns a KWOKNodes that does nothing until it is run.
func NewKWOKNodes(client kubernetes.Interface, log *slog.Logger) *KWOKNodes {
	informer := coreinformers.NewFilteredNodeInformer(client, 0, cache.Indexers{},
		func(options *metav1.ListOptions) { options.LabelSelector = NodePoolLabel })
	k := &KWOKNodes{loop: newLoop(log, "kwok"), client: client, nodes: corelisters.NewNodeLister(informer.GetIndexer()), delays: newDelays()}
	k.loop.watch(informer, k.loop.enqueue)
	return k
}

// Run blocks until the context ends.
func (k *KWOKNodes) Run(ctx context.Context) { k.loop.run(ctx, k.reconcile) }

// Release lifts BootingTaint from that many more nodes of a NodePool. They need not exist yet.
func (k *KWOKNodes) Release(pool string, nodes int) {
	k.delays.permit(bootOf(pool), nodes)
	k.wake(pool)
}

// Pause keeps BootingTaint on every node of a NodePool that has it, until resume is called.
func (k *KWOKNodes) Pause(pool string) (resume func()) {
	k.delays.pause(bootOf(pool).group, true)
	return func() {
		k.delays.pause(bootOf(pool).group, false)
		k.wake(pool)
	}
}

func (k *KWOKNodes) wake(pool string) {
	members, _ := k.nodes.List(labels.SelectorFromSet(labels.Set{NodePoolLabel: pool})) // A cache does not fail.
	for _, node := range members {
		k.loop.enqueue(node)
	}
}

func bootOf(pool string) groupStep { return groupStep{cache.ObjectName{Name: pool}, Boot} }

func (k *KWOKNodes) reconcile(ctx context.Context, key cache.ObjectName) error {
	node, err := k.nodes.Get(key.Name)
	if err != nil || !IsKWOK(node) {
		k.delays.forget(key)
		return ignoreNotFound(err)
	}
	node = node.DeepCopy()
	if len(node.Status.Conditions) == 0 {
		reportReady(node)
		_, err = k.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	} else if hasTaint(node.Spec.Taints, BootingTaint) {
		if passed, _ := k.delays.pass(key, bootOf(node.Labels[NodePoolLabel]), Held()); passed {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&BootingTaint) })
			_, err = k.client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		}
	}
	return ignoreNotFound(err)
}

// reportReady also corrects the capacity, which a NodePool's limits count: the provider fills in the pods' requests.
func reportReady(node *corev1.Node) {
	machine := Machine{Capacity: node.Status.Allocatable.DeepCopy(), Labels: node.Labels}
	for name, label := range map[corev1.ResourceName]string{corev1.ResourceCPU: InstanceCPULabel, corev1.ResourceMemory: instanceMemoryLabel} {
		if size, err := resource.ParseQuantity(node.Labels[label]); err == nil {
			machine.Capacity[name] = size
		}
	}
	status := machine.Node(node.Name).Status
	status.Allocatable = node.Status.Allocatable
	node.Status = status
}

// IsKWOK reports whether Karpenter's KWOK provider made a Node.
func IsKWOK(node *corev1.Node) bool { return strings.HasPrefix(node.Spec.ProviderID, "kwok://") }
