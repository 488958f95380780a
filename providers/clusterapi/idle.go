package clusterapi

import (
	"cmp"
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

func (g *group) machines() []*machine {
	var machines []*machine
	for _, m := range g.members {
		if m.machine != nil {
			machines = append(machines, m.machine)
		}
	}
	return machines
}

// steady says why the controllers are not at rest with that many machines missing, or "".
// Only at rest is it certain which machine a decrement takes.
func (s *survey) steady(g *group, sets []*scalable, machines []*machine, missing int64) string {
	var newest, active int64
	for _, set := range sets {
		newest = max(newest, set.revision)
	}
	for _, set := range sets {
		if set.replicas == 0 && set.statusReplicas == 0 {
			continue
		}
		if active++; active > 1 || set.revision < newest || set.hardware != g.hardware {
			return "a rollout is under way"
		}
		if set.paused || missing == 0 && !set.observed || set.replicas != g.replicas {
			return "its MachineSet has not caught up"
		}
	}
	standing := int64(0)
	for _, m := range machines {
		if !m.deleting() {
			standing++
		}
	}
	switch {
	case g.rollingOut:
		return "a rollout is under way"
	case missing == 0 && !g.observed || standing+missing != g.replicas:
		return "its machines do not match its replicas yet"
	default:
		return ""
	}
}

// wouldTakeOthers says why a decrement might not take exactly the leaving machines, or "".
func (s *survey) wouldTakeOthers(g *group, sets []*scalable, machines []*machine, l *leaving) string {
	return cmp.Or(s.steady(g, sets, machines, 0), rival(machines, l))
}

// rival names a machine that ranks level with the leaving ones, or returns "".
func rival(machines []*machine, l *leaving) string {
	for _, m := range machines {
		switch {
		case m.deleting():
		case m.foreignMark:
			return "somebody else has marked the machine " + m.Name + " for deletion"
		case l.has(m):
		case m.ourMark:
			return "the machine " + m.Name + " is still marked"
		// The forks and older releases of Cluster API rank a failed machine so. Of two
		// that never had a node, it does not matter which goes.
		case m.failure != "" && (!l.Failed || m.nodeName != ""):
			return "the failed machine " + m.Name + " could be deleted instead: delete or repair it"
		}
	}
	return ""
}
