// Package constraint holds the scheduler's rules, and answers one question with
// them: how many more pods of this shape does this node take?
//
// A shape stands for all pods that look alike to the scheduler. The ledger has the cluster's
// nodes and pods. A plan places more pods on those nodes, in memory only. A domain is the
// nodes that share a value of a topology key, such as one zone.
//
// The Cache lasts as long as the ledger. Each plan makes a Cycle from it, and from that a
// Checker for each shape. The Checker holds one filter for each rule that limits the shape.
// Node selectors, taints and the zones of volumes are checked before any rule, in nodefilter.go.
//
// To add a rule:
//
//  1. Write a file with a type that implements rule, and one that implements filter.
//     Copy ports.go, or diskRule in rule_test.go if all pods on a node share a limit.
//  2. Add it to rules, below. If the function unmodelled names the constraint, take it out there.
//  3. Test it as rule_test.go does, and describe it in docs/model.md.
//
// That is all for a rule about one node and the pods on it. Some rules need more:
//
//   - A rule that counts pods on other nodes keeps its counts in podCounts, in cache.go, and
//     drops them in PodChanged. If the order of scheduling changes how many bind, see Certain.
//   - Most plans leave out the buffers that no change can affect. A rule that looks beyond one
//     node must say which those are, in changes.go. Have partial_test.go draw pods that use it.
//   - Waiting pods are planned together unless their labels matter. A rule that reads labels says so in labels.go.
//   - A buffer keeps only some fields of its pod. If the rule reads another, add it to
//     pipeline/internal/trim and, for custom kinds, to withoutIdentity in pipeline/internal/workload.
//   - Placeholder pods obey the rule only if providers/placeholder copies what it reads.
//     They never have the labels of the buffer's pod.
package constraint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// rules lists every rule. The first one that refuses a node is the one that users are told of.
var rules = []rule{
	spreadRule{},
	portsRule{},
	affinityRule{},
	antiAffinityRule{},
	readWriteOnceRule{},
	attachRule{},
	capacityRule{},
	devicesRule{},
}

// rule is one of the scheduler's filter plugins. Fields and Parse are exported because package shape calls them.
type rule interface {
	// Fields returns a spec with only the pod's fields that the rule reads, or nil if it has
	// none. They become part of the shape: pods that differ in them have different shapes.
	// Every shape has Namespace, Labels, Priority and Requests, so those need not be returned.
	Fields(pod *corev1.Pod) *corev1.PodSpec
	// Parse turns what Fields returned into a value for the filter, or nil if there is nothing to
	// enforce. It runs once for each shape, and not at all if Fields returned nil. The value is
	// looked up by its type, with shape.Parsed[T](s), so no other rule may use that type.
	//
	// Only a shape with such a value is shape.Constrained. The planner serves those earlier, and
	// looks at all nodes for them. So a rule that looks beyond one node must return a value even
	// if it reads only labels: have Fields return an empty spec for the pods that it limits.
	Parse(s *shape.Shape, fields *corev1.PodSpec) any
	// start returns the rule's filter for c.shape in one plan, or nil if it does not limit that shape.
	start(c *Checker) filter
}

// filter is a rule as it applies to one shape in one plan.
type filter interface {
	// limit returns how many more pods of the shape the node takes. It may be unlimited, and less
	// than 0 counts as 0. n.Object() is the Node, and n.occupants yields the pods on it.
	limit(n *Node) int64
	// obstacle tells users why a new node of a group takes no pod, or returns "" if it takes one.
	// They read it after the group's name, in the buffer's status and in "headroom explain".
	obstacle(n *Node) string
	// placed says that the plan has put pods of the shape on a node or, if negative, taken
	// them off. Only a rule that looks beyond one node needs to keep count, because
	// n.occupants already includes what the plan has put on n.
	placed(n *Node, pods int64)
}

const unlimited = resources.Unbounded

// NewShape returns the shape of a pod that has been through defaulting.
func NewShape(pod *corev1.Pod) *shape.Shape { return shape.New(pod, unmodelled(&pod.Spec), rules) }

// unmodelled names the pod's constraints for which there is no rule.
func unmodelled(spec *corev1.PodSpec) (names []string) {
	if spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName {
		names = append(names, otherScheduler(spec.SchedulerName))
	}
	if len(spec.SchedulingGates) > 0 {
		names = append(names, "when its scheduling gates are lifted (spec.schedulingGates)")
	}
	if spec.SchedulingGroup != nil {
		names = append(names, "group scheduling (spec.schedulingGroup)")
	}
	if slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool {
		return v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.RBD != nil || v.ISCSI != nil
	}) {
		names = append(names, "an inline disk that pods cannot share (spec.volumes)")
	}
	return names
}

func otherScheduler(name string) string { return "the scheduler " + name + " (spec.schedulerName)" }

// Unmodelled returns what is not modelled of a shape, given the schedulers that filter as the default one does.
func Unmodelled(s *shape.Shape, schedulers []string) []string {
	for _, name := range schedulers {
		if i := slices.Index(s.Unmodelled, otherScheduler(name)); i >= 0 {
			return slices.Concat(s.Unmodelled[:i], s.Unmodelled[i+1:])
		}
	}
	return s.Unmodelled
}

// obstacleIf returns why if the filter lets no pod onto the node.
func obstacleIf(f filter, n *Node, why string) string {
	if f.limit(n) > 0 {
		return ""
	}
	return why
}
