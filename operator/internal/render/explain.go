package render

import (
	"cmp"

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
			if k.IfConsolidated != "" {
				k.Why += "; " + k.IfConsolidated
			}
			kept = append(kept, Cells(cmp.Or(k.Node, k.Machine), k.Why))
		}
	}
	p.Section("Where the room is", nodes)
	p.Section("Node groups", choices)
	p.Section("Why bought nodes have not gone back", kept)
}
