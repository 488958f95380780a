package render

import (
	"slices"

	"github.com/headroom-operator/headroom/pipeline"
)

// Purchase is what some manifests change for one node group.
type Purchase struct {
	Group string `json:"group"`
	Size  int64  `json:"size"`
	// Machines would be bought, of which Anyway would be without the manifests.
	Machines   int64   `json:"machines"`
	Anyway     int64   `json:"anyway,omitempty"`
	HourlyCost float64 `json:"hourlyCost,omitempty"`
}

// Plan adds the buffers as they would stand before any machine comes, and the machines.
func (p *Page) Plan(buffers []pipeline.BufferReport, pods int, purchases []Purchase) {
	if len(buffers) > 0 {
		p.buffers(buffers, true)
	}
	if p.gap(); pods > 0 {
		p.Linef("The workloads add %s, which take room first.", Count(pods, "pod"))
	}
	if len(purchases) == 0 {
		p.Linef("Would buy nothing.")
		return
	}
	var machines, anyway int64
	var cost float64
	rows := [][]Cell{cells("NODE GROUP", "BUY", "FROM", "TO", "COST/H")}
	for _, b := range purchases {
		machines, anyway, cost = machines+b.Machines, anyway+b.Anyway, cost+b.HourlyCost
		rows = append(rows, cells(b.Group, b.Machines, b.Size, b.Size+b.Machines, money(b.HourlyCost)))
	}
	sentence := "Would buy " + Count(machines, "machine")
	if cost > 0 && slices.ContainsFunc(purchases, func(b Purchase) bool { return b.HourlyCost == 0 }) {
		sentence += ", for more than " + money(cost) + " an hour"
	} else if cost > 0 {
		sentence += ", for " + money(cost) + " an hour"
	}
	if anyway > 0 {
		sentence += " (" + Count(anyway, "machine") + " even without these manifests)"
	}
	p.Linef("%s:", sentence)
	p.Table("  ", rows)
}
