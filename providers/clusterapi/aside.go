package clusterapi

import (
	"context"
	"time"
)

const asideFor = time.Minute

// aside is a panic over a group, which is not looked into again before until.
type aside struct {
	cause error
	until time.Time
}

// containedGroup is newGroup. After a panic it returns a group that is left exactly as it is.
func (s *survey) containedGroup(ctx context.Context, o *scalable, inv *inventory) (g *group) {
	memo := s.memoOf(o.UID)
	if !s.now.Before(memo.aside.until) {
		err := s.Metrics.Contain(ctx, "node groups", func() error { g = s.newGroup(o, inv); return nil })
		if err == nil {
			return g
		}
		memo.aside = aside{err, s.now.Add(asideFor)}
	}
	s.recheckAt(memo.aside.until)
	g = &group{scalable: o, id: o.id(), broken: memo.aside.cause, aside: true}
	for _, owner := range append([]*scalable{o}, inv.sets[o.UID]...) {
		for _, m := range inv.members[owner.UID] {
			m.group, m.ours, m.phase = g, false, arrived
			if m.deleting() {
				m.phase = gone
			}
			g.members = append(g.members, m)
		}
	}
	return g
}
