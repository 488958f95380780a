package clusterapi

import (
	"cmp"
	"slices"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/scaledown"
	"github.com/headroom-operator/headroom/providers/fit"
)

// groupSupply is one group's part of the supply.
type groupSupply struct {
	fit.Group
	mayBuy              bool
	withheld, removable []string
}

// gatherSupply tells the planner which nodes have room to give, which could go back, and which machines are on the way or can be bought.
func (s *survey) gatherSupply() fit.Supply {
	p, mayBuy := s.provider, s.Snapshot.Problem == nil
	supply := fit.Supply{Policy: p.config.Policy, Groups: make([]fit.Group, 0, len(s.Snapshot.Groups))}
	withheld, removable := [][]string{s.Snapshot.DeletingNodes}, [][]string{}
	for _, g := range s.Snapshot.Groups {
		o := s.observations[g.UID]
		if o.supply == nil || o.supply.mayBuy != mayBuy {
			o.supply = p.supplyOf(g, mayBuy)
		}
		if withheld, removable = append(withheld, o.supply.withheld), append(removable, o.supply.removable); g.Settings.OptedIn {
			group := o.supply.Group
			group.Evicts = group.Consolidates && (p.DryRun || p.scaleDown.Right.Granted())
			supply.Groups = append(supply.Groups, group)
		}
	}
	supply.Withheld, supply.Removable = slices.Concat(withheld...), slices.Concat(removable...)
	return supply
}

func (p *provider) supplyOf(g *nodegroup.Group, mayBuy bool) *groupSupply {
	s := &groupSupply{Group: g.Supply(mayBuy), mayBuy: mayBuy}
	s.DrainBelow, s.Shrinkable = cmp.Or(s.DrainBelow, p.config.DrainBelow), p.scaleDown.Shrinkable(g)
	if len(s.InsteadOf) > 0 && scaledown.Blocked(g) {
		s.InsteadOf = nil // Replacements would only add to the bill.
	}
	shrinks := p.config.ScaleDown && g.Stored.Added > 0 && g.Replicas > g.Settings.Min && g.GiveBackForbidden() == ""
	for _, m := range g.Members {
		if m.Node != nil && !m.HasRoom() {
			s.withheld = append(s.withheld, m.Node.Name)
		}
		if !shrinks || !m.Removable() {
			continue
		}
		s.removable = append(s.removable, m.Node.Name)
		if m.Pods > 0 && m.State == nodegroup.Ready && m.NoDrainUntil.IsZero() && s.Shrinkable > 0 {
			s.Occupied = append(s.Occupied, m.Node.Name)
		}
	}
	return s
}
