package render

import (
	"cmp"
	"slices"

	"github.com/headroom-operator/headroom/pipeline"
	"github.com/headroom-operator/headroom/providers"
)

// Explain adds all that is known of one buffer, and of the groups that suit it.
func (p *Page) Explain(b pipeline.BufferReport, groups []providers.NodeGroup) {
	rows := [][]Cell{
		Cells("Buffer:", b.Namespace+"/"+b.Name),
		Cells("Strategy:", b.Strategy),
		{{Text: "Available:"}, {string(b.Available) + " (" + cmp.Or(b.Reason, "NoStatus") + ")", colourOf(b.Standing)}},
	}
	add := func(label, text string) {
		if text != "" && text != none {
			rows = append(rows, Cells(label, text))
		}
	}
	add("Room:", b.Message)
	if r := b.Reported; r != nil {
		add("Its status:", cmp.Or(r.Message, "none yet"))
	}
	add("Count:", b.Count)
	add("One chunk:", amounts(b.Chunk))
	add("Held idle:", amounts(b.Held))
	add("Cost/hour:", money(b.HourlyCost))
	p.Table("", rows)

	var nodes, choices, kept [][]Cell
	for _, room := range b.Nodes {
		nodes = append(nodes, Cells(room.Node, Count(room.Chunks, "chunk")))
	}
	for _, suits := range []bool{true, false} {
		for _, choice := range b.Choices {
			if choice.Suits == suits {
				choices = append(choices, Cells(choice.Group, choice.Why))
			}
		}
	}
	for _, g := range groups {
		for _, k := range g.Kept {
			if len(k.Pods) > 0 {
				k.Why += " (" + Some(k.Pods) + ")"
			}
			kept = append(kept, Cells(cmp.Or(k.Node, k.Machine), k.Why))
		}
	}
	p.section("Where the room is", nodes)
	p.section("Node groups", choices)
	p.section("Why bought nodes have not gone back", kept)
}

func (p *Page) section(title string, rows [][]Cell) {
	if len(rows) > 0 {
		p.Heading(title)
		p.Table("  ", rows)
	}
}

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
	if p.Gap(); pods > 0 {
		p.Linef("The workloads add %s, which take room first.", Count(pods, "pod"))
	}
	if len(purchases) == 0 {
		p.Linef("Would buy nothing.")
		return
	}
	var machines, anyway int64
	var cost float64
	rows := [][]Cell{Cells("NODE GROUP", "BUY", "FROM", "TO", "COST/H")}
	for _, b := range purchases {
		machines, anyway, cost = machines+b.Machines, anyway+b.Anyway, cost+b.HourlyCost
		rows = append(rows, Cells(b.Group, b.Machines, b.Size, b.Size+b.Machines, money(b.HourlyCost)))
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
