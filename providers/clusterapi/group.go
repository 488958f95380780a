package clusterapi

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit"
)

// group is a node group within one survey.
type group struct {
	*scalable
	id      string
	sets    []*scalable
	members []*member

	// template describes the next node; it is nil if nothing does, and undescribed says why.
	template    *corev1.Node
	overhead    fit.Resources
	undescribed string
	// fromNodes says that the template comes from nodes that the group has now.
	fromNodes bool

	// incoming machines are on the way. returning nodes were about to be given back, and can be had again.
	incoming, returning int64
	// missing replicas have no Machine; overdue says that they have had none for too long.
	missing int64
	overdue bool

	// broken, locked and failure each say why nothing can be bought: the group's
	// annotations are wrong, its size is somebody else's to set, or its machines fail.
	broken          error
	locked, failure string
	backoff         *backoff
	stall           stall
	// reverted says that our purchases keep being undone.
	reverted bool
	// aside says that little of the above is known, since working it out caused a panic.
	aside bool
}

func (g *group) writable() bool { return g.settings.optedIn && g.broken == nil && g.locked == "" }

// defect says what is wrong with the group's annotations, or missing from them; or "".
func (g *group) defect() string {
	switch {
	case g.broken != nil:
		return g.broken.Error()
	case g.template == nil && g.settings.optedIn:
		return cmp.Or(g.undescribed, "nothing says what its nodes have")
	default:
		return ""
	}
}

func (s *survey) newGroup(o *scalable, inv *inventory) *group {
	g := &group{scalable: o, id: o.id(), sets: inv.sets[o.UID], members: membersOf(o, inv), broken: cmp.Or(o.settings.err, o.books.err)}
	g.locked = lockOf(o, inv.clusters[o.cluster])
	memo := s.memoOf(o.UID)
	s.sortMembers(g, memo, inv.view)
	s.count(g, memo)
	s.judge(g, memo)
	return g
}

func membersOf(o *scalable, inv *inventory) []*member {
	members := inv.members[o.UID]
	for _, m := range members {
		m.current = true
	}
	for _, set := range inv.sets[o.UID] {
		for _, m := range inv.members[set.UID] {
			m.current = set.hardware == o.hardware
			members = append(members, m)
		}
	}
	if o.kind == kindPool && len(members) == 0 {
		return poolMembers(o, inv.view)
	}
	return members
}

// poolMembers stands in for the Machines of a pool that has none.
func poolMembers(o *scalable, view fit.View) []*member {
	var members []*member
	for _, id := range o.providerIDs {
		if node := view.NodeByProviderID(id); node != nil {
			m := newMember(nil, node)
			m.current = true
			members = append(members, &m)
		}
	}
	return members
}

// lockOf says why a group's size is not ours to set, or "".
func lockOf(o *scalable, c *cluster) string {
	manager, managed := o.Annotations["cluster.x-k8s.io/replicas-managed-by"]
	_, classed := o.Labels["topology.cluster.x-k8s.io/owned"]
	entry := o.kind + "/" + cmp.Or(o.Labels["topology.cluster.x-k8s.io/deployment-name"], o.Labels["topology.cluster.x-k8s.io/pool-name"])
	switch {
	case o.DeletionTimestamp != nil || c != nil && c.DeletionTimestamp != nil:
		return "it is being deleted"
	case c != nil && c.paused:
		return "its Cluster is paused"
	case o.paused:
		return "it is paused"
	case o.mirrored:
		return "its status.authoritativeAPI names another copy"
	case managed && manager != "false":
		return "cluster.x-k8s.io/replicas-managed-by leaves its size to another scaler"
	case classed && c == nil:
		return "a ClusterClass owns it, and its Cluster cannot be found"
	case classed && c.fixed[entry]:
		return "the Cluster's topology sets its replicas: remove them there"
	default:
		return ""
	}
}

// count works out how many machines are on the way. It goes by the group's size
// as the API has it, so a restart loses nothing.
func (s *survey) count(g *group, memo *memo) {
	var phases [phaseCount]int64
	for _, m := range g.members {
		phases[m.phase]++
	}
	settled := phases[arrived] + phases[returning] + phases[failed]
	g.missing = max(g.replicas-settled-phases[starting], 0)
	if g.missing == 0 || g.locked != "" {
		memo.missingSince = time.Time{}
	} else if memo.missingSince.IsZero() {
		memo.missingSince = s.now
	}
	coming := phases[starting]
	if !memo.missingSince.IsZero() {
		deadline := memo.missingSince.Add(s.config.ProvisionTimeout)
		if g.overdue = !s.now.Before(deadline); !g.overdue {
			coming += g.missing
			s.recheckAt(deadline)
		}
	}
	// A rollout's surge, or machines that a decrement has yet to take, are no lasting capacity.
	g.incoming, g.returning = min(coming, max(g.replicas-settled, 0)), phases[returning]
}

// judge decides whether the group is failing. It is while a failed purchase
// stands, whether or not that can be given back, and then for its back-off.
func (s *survey) judge(g *group, memo *memo) {
	s.watchReverts(g, memo)
	s.watchStall(g, memo)
	if memo.backoff != nil && memo.backoff.Digest != g.settings.digest {
		memo.backoff = nil
	}
	if g.backoff = g.books.state.Backoff; g.backoff == nil || memo.backoff != nil && memo.backoff.Until.After(g.backoff.Until) {
		g.backoff = memo.backoff
	}
	if g.backoff.holdsAt(s.now) {
		g.failure = fmt.Sprintf("%s; backing off until %s", g.backoff.Why, g.backoff.Until.UTC().Format(time.RFC3339))
		s.recheckAt(g.backoff.Until)
		return
	}
	g.failure = g.standingFailure(s.config.ProvisionTimeout)
}

func (g *group) standingFailure(timeout time.Duration) string {
	if i := slices.IndexFunc(g.members, func(m *member) bool { return m.phase == failed && m.ours }); i >= 0 {
		return fmt.Sprintf("the machine %s %s", g.members[i].Name, g.members[i].why)
	}
	if lost, bought := g.lost(); lost >= maxLost && 2*lost > bought {
		return fmt.Sprintf("%d of the %d nodes that Headroom bought have turned unready or vanished: repair or delete their machines", lost, bought)
	}
	if g.reverted {
		return revertedWhy
	}
	if g.overdue {
		return fmt.Sprintf("%d of its replicas have had no machine for %s", g.missing, timeout)
	}
	return ""
}

// maxLost is how many of our nodes may break after arriving, if they are most of them,
// before replacing them stops. Nodes that all break would otherwise be bought up to the maximum.
const maxLost = 3

func (g *group) lost() (lost, bought int) {
	for _, m := range g.members {
		if m.phase == arrived && (m.ours || m.machine == nil && g.books.added > 0) {
			if bought++; m.node == nil || !fit.Ready(m.node) {
				lost++
			}
		}
	}
	return lost, bought
}

func (g *group) machines() []*machine {
	var machines []*machine
	for _, m := range g.members {
		if m.machine != nil {
			machines = append(machines, m.machine)
		}
	}
	return machines
}
