package clusterapi

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit"
)

type phase int

const (
	// starting: on the way, until its node is first usable.
	starting phase = iota
	// arrived: its node has been usable, whatever it is now.
	arrived
	// failed: it never was usable, and is past waiting for.
	failed
	// returning: tainted to be given back, but not paid for yet.
	returning
	// gone: being deleted, or about to be.
	gone
	phaseCount
)

// member is one machine of a group, with its node.
type member struct {
	// machine is nil in a pool without Machines, and node until there is one.
	*machine
	node    *corev1.Node
	marks   marks
	usable  bool
	keepers int

	group *group
	phase phase
	// why says what a failed member did, or what a starting one lacks.
	why string
	// ours says that it came after Headroom's first purchase, and current that it is of the present template.
	ours, current bool
}

func newMember(m *machine, node *fit.Node) member {
	if node == nil {
		return member{machine: m}
	}
	linked := member{machine: m, node: node.Object(), usable: node.Usable(), keepers: node.Keepers()}
	if node.Marked() {
		linked.marks = marksOf(linked.node)
	}
	return linked
}

func (m *member) created() time.Time {
	if m.machine != nil {
		return m.CreationTimestamp.Time
	}
	return m.node.CreationTimestamp.Time
}

// removable reports whether the node may go back once it is empty. One that is
// unready or cordoned stays: it is empty for a reason that is not ours to judge.
func (m *member) removable() bool {
	return m.ours && m.usable && !pinnedByOthers(m.node)
}

func pinnedByOthers(node *corev1.Node) bool {
	return node != nil && strings.EqualFold(clean(node.Annotations[crds.AnnotationScaleDownDisabled]), "true") && node.Annotations[crds.AnnotationProtected] == ""
}
