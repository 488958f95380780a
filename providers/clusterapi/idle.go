package clusterapi

import (
	"time"
)

// maxLeaving bounds one give-back, and with it how long its checks take.
const maxLeaving = 32

// trackIdle keeps, for each node that could go back, since when it has not been needed.
func (t *turn) trackIdle() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, g := range t.groups {
		memo := t.memoOf(g.UID)
		if g.books.added == 0 {
			memo.idle = nil
			continue
		}
		idle := map[string]time.Time{}
		for _, m := range g.members {
			if !t.unneeded(m) {
				continue
			}
			since, known := memo.idle[m.Name]
			if !known {
				since = t.now
			}
			idle[m.Name] = since
		}
		memo.idle = idle
	}
}

func (t *turn) unneeded(m *member) bool {
	if m.node == nil || m.keepers > 0 {
		return false
	}
	if m.phase == returning {
		return m.ours && !pinnedByOthers(m.node) && t.plan.Awaited[m.group.id] <= m.group.incoming
	}
	_, needed := t.plan.Needed[m.node.Name]
	return m.phase == arrived && m.removable() && !needed
}

func (m *member) hopeless() bool {
	return m.phase == failed && m.ours && m.keepers == 0 && !pinnedByOthers(m.node)
}

// spare returns how many replicas may go: no more than were added, and not below the minimum.
func (t *turn) spare(g *group) int64 {
	if !t.config.ScaleDown || !g.writable() || g.kind == kindPool && len(g.machines()) == 0 {
		return 0
	}
	return max(min(g.books.added, g.replicas-g.settings.min), 0)
}

// going chooses the machines to give back now, failed ones first; or else says when some may be due.
func (t *turn) going(g *group) (*leaving, time.Time) {
	most := int(min(t.spare(g), maxLeaving))
	if most == 0 || g.books.state.Leaving != nil {
		return nil, time.Time{}
	}
	now := t.Clock.Now()
	var failed, idle []string
	var due time.Time
	t.remember(g.UID, func(memo *memo) {
		for _, m := range g.members {
			if m.hopeless() {
				failed = append(failed, m.Name)
			}
			since, unneeded := memo.idle[m.Name]
			if !unneeded || m.phase != arrived || !t.unneeded(m) {
				continue
			}
			if at := since.Add(t.config.ScaleDownDelay); !now.Before(at) {
				idle = append(idle, m.Name)
			} else if due.IsZero() || at.Before(due) {
				due = at
			}
		}
	})
	l := &leaving{Machines: idle, Since: now.UTC()}
	if len(failed) > 0 {
		l.Machines, l.Failed = failed, true
	}
	l.Machines = l.Machines[:min(len(l.Machines), most)]
	if len(l.Machines) == 0 || t.steady(g, g.sets, g.machines(), 0) != "" {
		return nil, due
	}
	return l, due
}
