package clusterapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// maxCauses bounds the groups that one message names.
const maxCauses = 6

// byTelling orders reasons by how much they tell a user who has several groups.
var byTelling = []string{crds.ReasonProvisioningFailed, crds.ReasonMaxSizeReached, crds.ReasonProviderUnavailable, crds.ReasonInfeasible}

// cause is why one group is not bought for a buffer.
type cause struct{ reason, group, why string }

func (s *survey) Explain(b *providers.Buffer, outcome *fit.Outcome) providers.Verdict {
	if s.pending {
		return providers.Verdict{Pending: true}
	}
	verdict := providers.Verdict{HourlyCost: s.cost(outcome)}
	var parts []string
	var stalled bool
	for _, coming := range outcome.Coming {
		what := "on the way"
		if s.DryRun {
			what = "on the way or, but for --dry-run, to be bought"
		} else if why := s.byID[coming.Name].stall.why; why != "" {
			stalled, parts = true, append(parts, fmt.Sprintf("scaling %s keeps failing, and will be tried again: %s", coming.Name, why))
			continue
		}
		parts = append(parts, fmt.Sprintf("room for %d is %s in %s", coming.Chunks, what, coming.Name))
	}
	switch {
	case s.problem != nil:
		verdict.Reason, parts = crds.ReasonProviderUnavailable, append(parts, "no machine can be bought, because "+s.problem.Error())
	case stalled:
		verdict.Reason = crds.ReasonProviderUnavailable
	case outcome.Unmet > 0:
		verdict.Reason, parts = s.explainUnmet(b, outcome, parts)
	default:
		if verdict.Reason = crds.ReasonWaitingForNodes; len(parts) == 0 && outcome.Ready < b.Count && len(outcome.Doubts) == 0 {
			parts = append(parts, "waiting for nodes that are starting, or for pods to take their seats")
		}
		for _, g := range s.failing {
			if g.template != nil && b.Shape.Selects(g.template) && len(parts) < maxCauses {
				parts = append(parts, g.id+": "+g.failure)
			}
		}
	}
	verdict.Detail = strings.Join(parts, "; ")
	return verdict
}

func (s *survey) cost(outcome *fit.Outcome) (cost float64) {
	for _, holding := range outcome.Nodes {
		if m := s.byNode[holding.Name]; m != nil && m.group != nil {
			cost += holding.Share * m.group.settings.price
		}
	}
	return cost
}

func (s *survey) explainUnmet(b *providers.Buffer, outcome *fit.Outcome, parts []string) (string, []string) {
	causes := s.causes(b, outcome)
	if len(causes) == 0 {
		return crds.ReasonInfeasible, append(parts, fmt.Sprintf("no node group has opted in: annotate one with %s and %s", s.keys.min, s.keys.max))
	}
	// Groups that the pod does not ask for are worth naming only if there is no other.
	if asked := slices.DeleteFunc(slices.Clone(causes), func(c cause) bool { return c.why == fit.Unselected }); len(asked) > 0 {
		causes = asked
	}
	slices.SortStableFunc(causes, func(a, b cause) int { return slices.Index(byTelling, a.reason) - slices.Index(byTelling, b.reason) })
	for _, c := range causes[:min(len(causes), maxCauses)] {
		parts = append(parts, c.group+": "+c.why)
	}
	if more := len(causes) - maxCauses; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more (see `headroom explain`)", more))
	}
	return causes[0].reason, parts
}

// causes says for each group why the buffer gets no more from it.
func (s *survey) causes(b *providers.Buffer, outcome *fit.Outcome) []cause {
	var causes []cause
	for _, obstacle := range outcome.Obstacles {
		g, c := s.byID[obstacle.Group], cause{reason: crds.ReasonInfeasible, group: obstacle.Group, why: obstacle.Why}
		switch {
		case obstacle.Aside:
			c.reason, c.why = crds.ReasonProviderUnavailable, "it is set aside after a panic that Headroom's log shows"
		case c.why != "":
		case g.failure != "":
			c.reason, c.why = crds.ReasonProvisioningFailed, g.failure
		case g.broken != nil:
			c.reason, c.why = crds.ReasonProviderUnavailable, g.broken.Error()
		case g.locked != "":
			c.reason, c.why = crds.ReasonProviderUnavailable, g.locked
		case outcome.Unmet == 0:
		case b.Frozen:
			c.reason, c.why = crds.ReasonProviderUnavailable, "nothing is bought while another controller contests this buffer"
		case obstacle.SoldOut && g.settings.max-g.replicas+g.incoming > fit.MaxIncoming:
			c.reason, c.why = crds.ReasonMaxSizeReached, fmt.Sprintf("at most %d machines may be on the way at once", fit.MaxIncoming)
		case obstacle.SoldOut:
			c.reason, c.why = crds.ReasonMaxSizeReached, fmt.Sprintf("it is at its maximum of %d (raise %s)", g.settings.max, s.keys.max)
		default:
			c.why = "more of its machines would not let more pods past topology spread"
		}
		causes = append(causes, c)
	}
	for _, g := range s.groups {
		if g.template == nil && g.settings.optedIn && !g.aside {
			causes = append(causes, cause{crds.ReasonInfeasible, g.id, g.defect()})
		}
	}
	return causes
}
