package sim

import (
	"context"
	"fmt"
	"hash/crc32"
	"log/slog"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// MachineSpec is the spec of a SimMachine, and the template in a
// SimMachineTemplate or SimMachinePool.
type MachineSpec struct {
	// Group is the name of the node group, which Cloud.Release goes by.
	Group   string  `json:"group"`
	Machine Machine `json:"machine"`
}

var uninitializedTaint = corev1.Taint{Key: "node.cluster.x-k8s.io/uninitialized", Effect: corev1.TaintEffectNoSchedule}

// Initialized reports whether Cluster API has matched a Node to its Machine, and so has set the template's taints.
func Initialized(node *corev1.Node) bool { return !hasTaint(node.Spec.Taints, uninitializedTaint) }

func hasTaint(taints []corev1.Taint, taint corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
}

type phase string

const (
	phaseBooting     phase = ""
	phaseProvisioned phase = "Provisioned"
	phaseJoined      phase = "Joined"
	phaseRunning     phase = "Running"
)

type simMachine struct {
	Spec   MachineSpec `json:"spec"`
	Status struct {
		Phase          phase              `json:"phase"`
		FailureMessage string             `json:"failureMessage"`
		Conditions     []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// A Cloud turns each SimMachine of a management cluster into a Node of a
// workload cluster, and deletes the Node when the SimMachine goes.
type Cloud struct {
	loop     *loop
	machines dynamic.NamespaceableResourceInterface
	cache    cache.Store
	workload kubernetes.Interface
	delays   *delays
	order    *order
}

// NewCloud returns a Cloud that does nothing until it is run.
func NewCloud(management dynamic.Interface, workload kubernetes.Interface, log *slog.Logger) *Cloud {
	informer := newInformer(management, Resource(MachineKind))
	c := &Cloud{
		loop:     newLoop(log, "cloud"),
		machines: management.Resource(Resource(MachineKind)),
		cache:    informer.GetStore(),
		workload: workload,
		delays:   newDelays(),
		order:    newOrder(),
	}
	c.loop.watch(informer, c.loop.enqueue)
	return c
}

// Run blocks until the context ends.
func (c *Cloud) Run(ctx context.Context) { c.loop.run(ctx, c.reconcile) }

// Release lets that many more machines of a group through a Held step. They
// need not exist yet.
func (c *Cloud) Release(group cache.ObjectName, step Step, machines int) {
	c.delays.permit(groupStep{group, step}, machines)
	c.wake(group)
}

// Pause keeps every machine of a group from finishing a step, until resume is called.
func (c *Cloud) Pause(group cache.ObjectName) (resume func()) {
	c.delays.pause(group, true)
	return func() {
		c.delays.pause(group, false)
		c.wake(group)
	}
}

func (c *Cloud) wake(group cache.ObjectName) {
	for _, cached := range c.cache.List() {
		if machine := cached.(*unstructured.Unstructured); stringAt(machine, "spec", "group") == group.Name {
			c.loop.enqueue(machine)
		}
	}
}

// reconcile moves a machine on by one phase; the write brings it back for the next.
func (c *Cloud) reconcile(ctx context.Context, key cache.ObjectName) error {
	cached, exists, err := c.cache.GetByKey(key.String())
	if err != nil {
		return err
	}
	if !exists {
		c.delays.forget(key)
		c.order.forget(key)
		return ignoreNotFound(c.workload.CoreV1().Nodes().Delete(ctx, nodeName(key), metav1.DeleteOptions{}))
	}
	raw := cached.(*unstructured.Unstructured)
	if ofMachineSet(raw) && !slices.ContainsFunc(raw.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.Kind == "Machine" }) {
		return nil // Real providers wait too. A MachineSet that fails halfway leaves one that never gets a Machine.
	}
	object, err := decode[simMachine](raw)
	if err != nil {
		return err
	}

	group := cache.NewObjectName(key.Namespace, object.Spec.Group)
	machine := object.Spec.Machine.nth(c.order.of(key, group))
	switch phase := object.Status.Phase; {
	case object.Status.FailureMessage != "":
	case machine.FailureMessage != "":
		return c.setStatus(ctx, key, fields{"failureReason": "CreateError", "failureMessage": machine.FailureMessage})
	case phase == phaseBooting && machine.BootMessage != "" && len(object.Status.Conditions) == 0:
		return c.setStatus(ctx, key, fields{"conditions": []metav1.Condition{{
			Type: "Ready", Status: metav1.ConditionFalse, Reason: "Booting", Message: machine.BootMessage, LastTransitionTime: metav1.Now(),
		}}})
	case phase == phaseBooting && c.pass(key, groupStep{group, Boot}, machine.Boot):
		return c.provision(ctx, key)
	case phase == phaseProvisioned && !machine.NeverJoins:
		return c.join(ctx, key, machine, ofMachineSet(raw))
	case phase == phaseJoined && c.pass(key, groupStep{group, Startup}, machine.Startup):
		return c.finishStartup(ctx, key, machine)
	}
	return nil
}

// ofMachineSet reports whether Cluster API's own MachineSet controller made the SimMachine.
func ofMachineSet(machine metav1.Object) bool {
	return machine.GetLabels()["cluster.x-k8s.io/set-name"] != ""
}

func (c *Cloud) pass(key cache.ObjectName, at groupStep, delay Delay) bool {
	passed, remaining := c.delays.pass(key, at, delay)
	if remaining > 0 {
		c.loop.queue.AddAfter(key, remaining)
	}
	return passed
}

func (c *Cloud) provision(ctx context.Context, key cache.ObjectName) error {
	return mergePatch(ctx, c.machines.Namespace(key.Namespace), key.Name, fields{
		"spec":   fields{"providerID": providerID(nodeName(key))},
		"status": fields{"phase": phaseProvisioned, "initialization": fields{"provisioned": true}, "conditions": nil},
	})
}

func (c *Cloud) join(ctx context.Context, key cache.ObjectName, machine Machine, uninitialized bool) error {
	node := machine.joiningNode(nodeName(key))
	// As with kubeadm's bootstrap, the Node takes no pod until Cluster API has matched it to its Machine.
	if uninitialized {
		node.Spec.Taints = append(node.Spec.Taints, uninitializedTaint)
	}
	_, err := c.workload.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	if ignoreAlreadyExists(err) != nil {
		return err
	}
	if machine.hasStartup() {
		return c.setPhase(ctx, key, phaseJoined)
	}
	return c.setPhase(ctx, key, phaseRunning)
}

func (c *Cloud) finishStartup(ctx context.Context, key cache.ObjectName, machine Machine) error {
	nodes := c.workload.CoreV1().Nodes()
	node, err := nodes.Get(ctx, nodeName(key), metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	if len(machine.InitialTaints) > 0 && !Initialized(node) {
		return fmt.Errorf("node %s has yet to get the taints of its template", node.Name)
	}
	started := machine.Node(node.Name)
	node.Status.Capacity, node.Status.Allocatable = started.Status.Capacity, started.Status.Allocatable
	if node, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{}); err != nil {
		return err
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return hasTaint(machine.StartupTaints, taint) || hasTaint(machine.InitialTaints, taint)
	})
	for _, late := range machine.LateLabels {
		node.Labels[late] = started.Labels[late]
	}
	if _, err := nodes.Update(ctx, node, metav1.UpdateOptions{}); err != nil {
		return err
	}
	return c.setPhase(ctx, key, phaseRunning)
}

func (c *Cloud) setPhase(ctx context.Context, key cache.ObjectName, phase phase) error {
	return c.setStatus(ctx, key, fields{"phase": phase})
}

func (c *Cloud) setStatus(ctx context.Context, key cache.ObjectName, status fields) error {
	return mergePatch(ctx, c.machines.Namespace(key.Namespace), key.Name, fields{"status": status})
}

// nodeName differs from the machine's name, as on most clouds, and is unique
// across namespaces.
func nodeName(machine cache.ObjectName) string {
	return fmt.Sprintf("%s-%04x", machine.Name, crc32.ChecksumIEEE([]byte(machine.Namespace))&0xffff)
}
