package clusterapi

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/fit"
)

// acted is a plan that has been acted on without an error, with its survey.
type acted struct {
	*survey
	plan *fit.Plan
}

// changedGroups returns the groups on which there may be something to do that there was not after the last plan.
// noGroup stands for all nodes and machines outside them.
func (s *survey) changedGroups(plan *fit.Plan, last acted) sets.Set[types.UID] {
	changed, snapshot := sets.New[types.UID](), s.Snapshot
	all := func() sets.Set[types.UID] { return sets.KeySet(s.observations).Insert(noGroup) }
	if last.survey == nil || last.rung != s.rung || last.Snapshot.Problem != nil || snapshot.Problem != nil ||
		!last.plan.TidiedAt.Equal(plan.TidiedAt) || len(last.observations) != len(s.observations) {
		return all()
	}
	for _, g := range snapshot.Groups {
		if last.observations[g.UID] != s.observations[g.UID] || last.plan.Awaited[g.ID] != plan.Awaited[g.ID] || last.plan.PodsOverBudget[g.ID]+plan.PodsOverBudget[g.ID] > 0 {
			changed.Insert(g.UID)
		}
	}
	// The groups share a limit on drains.
	draining := func(g *nodegroup.Group) bool { return len(g.Stored.Draining) > 0 }
	if len(changed) > 0 && slices.ContainsFunc(last.Snapshot.Groups, draining) {
		return all()
	}
	if last.Snapshot.Version != snapshot.Version || len(changed) > 0 || len(snapshot.Orphans)+len(last.Snapshot.Orphans) > 0 {
		changed.Insert(noGroup)
	}
	for _, pair := range [...][2]*fit.Plan{{plan, last.plan}, {last.plan, plan}} {
		for name, bought := range pair[0].Needed {
			if other, needed := pair[1].Needed[name]; !needed || other != bought {
				changed.Insert(groupOf(snapshot.Member(name)))
			}
		}
	}
	return changed
}

func groupOf(m *nodegroup.Member) types.UID {
	if m == nil || m.Group == nil {
		return noGroup
	}
	return m.Group.UID
}
