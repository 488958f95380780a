package clusterapi

import (
	"context"
	"time"
)

const asideFor = time.Minute

// aside is a panic over a group, which is not looked into again before until.
type aside struct {
	cause        error
	since, until time.Time
}

// containedGroup is newGroup. After a panic it returns a group that is left exactly as it is.
func (s *survey) containedGroup(ctx context.Context, o *scalable, inv *inventory) (g *group) {
	a := &s.memoOf(o.UID).aside
	if !s.now.Before(a.until) {
		err := s.Metrics.Contain(ctx, "node groups", func() error { g = s.newGroup(o, inv); return nil })
		if err == nil {
			*a = aside{}
			return g
		}
		if a.cause == nil {
			a.since = s.now
		}
		a.cause, a.until = err, s.now.Add(asideFor)
	}
	s.recheckAt(a.until)
	g = &group{scalable: o, id: o.id(), members: membersOf(o, inv), broken: a.cause, aside: true}
	missing := o.replicas
	for _, m := range g.members {
		m.group, m.ours, m.phase = g, false, arrived
		if m.machine != nil && m.deleting() {
			m.phase = gone
		} else if m.usable {
			missing--
		}
	}
	if s.now.Before(a.since.Add(s.config.ProvisionTimeout)) {
		g.incoming = max(missing, 0)
	}
	return g
}
