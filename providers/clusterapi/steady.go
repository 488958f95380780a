package clusterapi

import (
	"cmp"
)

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
