package clusterapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// sortMembers gives each member its phase, and the group its template. The two
// depend on each other: the nodes known to have arrived say what to expect of the rest.
func (s *survey) sortMembers(g *group, memo *memo, view fit.View) {
	slices.SortFunc(g.members, func(a, b *member) int {
		if a.machine != nil {
			return newestFirst(a.machine, b.machine)
		}
		return cmp.Or(b.created().Compare(a.created()), cmp.Compare(a.node.Name, b.node.Name))
	})
	for _, m := range g.members {
		m.group, m.ours = g, m.machine != nil && g.books.mayBeOurs(m.machine)
		m.phase = s.knownPhase(g, m, memo)
	}
	s.describe(g, memo, view)

	newcomers := false
	for _, m := range g.members {
		if m.phase == starting {
			s.judgeStarting(g, m)
			newcomers = newcomers || m.phase == arrived
		}
	}
	if newcomers {
		s.describe(g, memo, view)
	}
	if newcomers || len(memo.arrived) > len(g.members) {
		known := make(map[types.UID]bool, len(g.members))
		for _, m := range g.members {
			if m.node != nil && (m.phase == arrived || m.phase == returning) {
				known[m.node.UID] = true
			}
		}
		memo.arrived = known
	}
}

// knownPhase goes by what is on record; starting means that nothing is.
func (s *survey) knownPhase(g *group, m *member, memo *memo) phase {
	leaving := g.books.state.Leaving
	if m.machine != nil && (m.deleting() || leaving.has(m.machine) && leaving.Paid) {
		return gone
	}
	if m.node == nil {
		// A nodeRef outlasts its Node. Such a machine is neither on the way nor a failed purchase.
		if m.nodeName != "" && (m.failure != "" || s.now.Sub(m.created()) >= s.config.ProvisionTimeout) {
			return arrived
		}
		return starting
	}
	if !m.marks.wasUsable && (m.ours || s.now.Sub(m.created()) < s.config.ProvisionTimeout) && !memo.arrived[m.node.UID] {
		return starting
	}
	if m.marks.leaving {
		return returning
	}
	return arrived
}

func (s *survey) judgeStarting(g *group, m *member) {
	if m.why = s.lacks(g, m.node, m.usable); m.why == "" {
		if m.phase = arrived; m.marks.leaving {
			m.phase = returning
		}
		return
	}
	deadline := m.created().Add(s.config.ProvisionTimeout)
	switch {
	case m.machine != nil && m.failure != "":
		m.phase, m.why = failed, fmt.Sprintf("failed: %.200q", m.failure)
	case !s.now.Before(deadline):
		m.phase, m.why = failed, fmt.Sprintf("was not usable after %s: %s", s.config.ProvisionTimeout, m.why)
	default:
		s.recheckAt(deadline)
	}
}

// lacks says what keeps a new node from being usable, or "". Our own taint does not count.
func (s *survey) lacks(g *group, node *corev1.Node, usable bool) string {
	if node == nil {
		return "it has no node"
	}
	if !usable && (!marksOf(node).leaving || !fit.Ready(node)) {
		return "its node is not ready"
	}
	for _, taint := range node.Spec.Taints {
		if fit.Repels(taint) && taint.Key != crds.TaintLeaving && (fit.Starting(taint) || !s.lasting(g, node, taint)) {
			return "its node has the taint " + taint.Key
		}
	}
	if g.template == nil {
		return ""
	}
	has := fit.NewResources(node.Status.Allocatable)
	for name := range fit.NewResources(g.template.Status.Allocatable).All() {
		if strings.Contains(string(name), "/") && has.Get(name) == 0 && s.awaited(g, name) {
			return "its node has no " + string(name)
		}
	}
	return ""
}

// lasting reports whether a new node's taint is there to stay, not a sign of starting.
// Taints from a kubelet's config cannot be seen on the group, but buffers that tolerate them vouch for them.
func (s *survey) lasting(g *group, node *corev1.Node, taint corev1.Taint) bool {
	expected := g.settings.taints
	if g.template != nil {
		expected = slices.Concat(expected, g.template.Spec.Taints)
	}
	if slices.ContainsFunc(expected, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
		return true
	}
	var users, tolerant int
	for _, b := range s.buffers {
		if !b.Shape.Selects(node) {
			continue
		}
		tolerates, byKey := b.Shape.Tolerates(taint)
		if byKey {
			return true
		}
		if users++; tolerates {
			tolerant++
		}
	}
	return users > 0 && tolerant == users
}

// awaited reports whether a device is worth waiting for: it is advertised, or some buffer needs it.
func (s *survey) awaited(g *group, name corev1.ResourceName) bool {
	_, advertised := g.settings.capacity[name]
	return advertised || !g.fromNodes && g.books.observed == nil ||
		slices.ContainsFunc(s.buffers, func(b *providers.Buffer) bool { return b.Shape.Requests.Get(name) > 0 })
}
