package render

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/pipeline"
	"github.com/headroom-operator/headroom/providers"
)

// Status adds a row per buffer, what the unavailable ones lack, and a row per node group.
func (p *Page) Status(report *pipeline.Report, withNamespace bool) {
	p.buffers(report.Buffers, withNamespace)
	if len(report.NodeGroups) == 0 {
		return
	}
	rows := [][]Cell{Cells("NODE GROUP", "SIZE", "MIN", "MAX", "ADDED", "COMING", "PRICE/H", "BACK-OFF", "PROBLEM")}
	for _, g := range report.NodeGroups {
		backoff := none
		if !g.BackoffUntil.IsZero() {
			backoff = "until " + g.BackoffUntil.UTC().Format(time.TimeOnly+"Z")
		}
		rows = append(rows, append(Cells(g.ID, g.Size, g.Min, g.Max, g.Added, g.Incoming, money(g.HourlyPrice), backoff), problem(g, g.OverBudget)))
	}
	p.gap()
	p.Table("", rows)
	p.Bill("Headroom has added", report.Bill)
}

// problem names what keeps a group from being bought or, failing that, a lesser matter.
func problem(g providers.NodeGroup, lesser string) Cell {
	if text := cmp.Or(g.Broken, g.Failure, g.Locked, lesser); text != "" {
		return Cell{text, Red}
	}
	return Cell{Text: none}
}

func (p *Page) buffers(buffers []pipeline.BufferReport, withNamespace bool) {
	if len(buffers) == 0 {
		p.Linef("No buffers found.")
		return
	}
	rows := [][]Cell{Cells("NAMESPACE", "NAME", "ROOM", "READY", "REASON", "CPU", "MEMORY", "GPU", "COST/H")}
	var short [][]Cell
	var cost float64
	for _, b := range buffers {
		colour, name := colourOf(b.Standing), b.Name
		room := Cell{Text: none}
		if b.Ready != nil {
			room = Cell{bar(*b.Ready, b.Wanted), colour}
		}
		rows = append(rows, slices.Concat(Cells(b.Namespace, b.Name), []Cell{room, {Text: fraction(b.Standing)}, {cmp.Or(b.Reason, "NoStatus"), colour}},
			Cells(amount(b.Held, corev1.ResourceCPU), amount(b.Held, corev1.ResourceMemory), gpus(b.Held), money(b.HourlyCost))))
		if cost += b.HourlyCost; withNamespace {
			name = b.Namespace + "/" + name
		}
		if b.Available != metav1.ConditionTrue && b.Message != "" {
			short = append(short, Cells(name+":", b.Message))
		}
	}
	if !withNamespace {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	p.Table("", rows)
	if len(short) > 0 {
		p.gap()
		p.Table("", short)
	}
	if cost > 0 {
		p.gap()
		p.Linef("The idle room costs %s an hour.", money(cost))
	}
}

func fraction(s pipeline.Standing) string {
	if s.Ready == nil {
		return fmt.Sprintf("?/%d", s.Wanted)
	}
	return fmt.Sprintf("%d/%d", *s.Ready, s.Wanted)
}

func colourOf(s pipeline.Standing) Colour {
	switch s.Available {
	case metav1.ConditionTrue:
		return Green
	case metav1.ConditionFalse:
		return Red
	default:
		return Yellow
	}
}
