package render

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/operator/internal/forecast"
	"github.com/headroom-operator/headroom/pipeline"
	"github.com/headroom-operator/headroom/providers"
)

// Forecast adds the plan for the present or for the time that was asked for, and then the plan for each peak.
func (p *Page) Forecast(f *forecast.Forecast) {
	if !f.At.IsZero() {
		p.heading("At %s, starting from today's nodes and pods:", moment(f.At))
	}
	p.plannedGroups(f.NodeGroups)
	p.outcome(f.Outcome, f.Pods, len(f.Peaks) > 0)
	for _, peak := range f.Peaks {
		p.gap()
		for _, w := range peak.Windows {
			end := "with no end in sight"
			if !w.Closes.IsZero() {
				end = "until " + moment(w.Closes)
			}
			p.Linef("The next window of %s/%s opens at %s, %s.", w.Namespace, w.Name, moment(w.Opens), end)
			p.Linef("Its peak is %s, from %s.", Count(w.Peak, "chunk"), w.Source)
		}
		p.heading("At that peak, %s, starting from today's nodes and pods:", moment(peak.At))
		p.outcome(peak.Outcome, 0, false)
	}
	p.Notes(f.Notes)
}

// moment is in UTC as in a buffer's status, and can be passed to --at.
func moment(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func (p *Page) heading(format string, args ...any) {
	p.gap()
	p.text.WriteString(p.paint(Bold, fmt.Sprintf(format, args...)) + "\n")
}

func (p *Page) plannedGroups(groups []providers.NodeGroup) {
	if len(groups) == 0 {
		return
	}
	rows := [][]Cell{Cells("NODE GROUP", "SIZE", "MIN", "MAX", "PRICE/H", "PROBLEM")}
	for _, g := range groups {
		rows = append(rows, append(Cells(g.ID, g.Size, g.Min, g.Max, money(g.HourlyPrice)), problem(g, g.Ignored)))
	}
	p.gap()
	p.Table("", rows)
}

// outcome adds the buffers as they would stand before any machine comes, and the machines. more says that a later plan follows.
func (p *Page) outcome(o forecast.Outcome, pods int, more bool) {
	if len(o.Buffers) > 0 {
		p.gap()
		p.buffers(o.Buffers, true)
	}
	if p.gap(); pods > 0 {
		p.Linef("The workloads add %s, which take room first.", Count(pods, "pod"))
	}
	switch {
	case len(o.Purchases) > 0:
		p.purchases(o.Purchases)
	case slices.ContainsFunc(o.Buffers, func(b pipeline.BufferReport) bool {
		return b.Provider != "clusterapi" && b.Reason == crds.ReasonWaitingForNodes
	}):
		p.Linef("Would buy nothing itself, but would have another autoscaler add the missing room.")
	case more:
		p.Linef("Would buy nothing now.")
	default:
		p.Linef("Would buy nothing.")
	}
	p.Bill("Headroom would then have added", o.Bill)
}

func (p *Page) purchases(purchases []forecast.Purchase) {
	var machines, anyway int64
	var cost float64
	rows := [][]Cell{Cells("NODE GROUP", "BUY", "FROM", "TO", "COST/H")}
	for _, b := range purchases {
		machines, anyway, cost = machines+b.Machines, anyway+b.Anyway, cost+b.HourlyCost
		rows = append(rows, Cells(b.Group, b.Machines, b.Size, b.Size+b.Machines, money(b.HourlyCost)))
	}
	sentence := "Would buy " + Count(machines, "machine")
	if cost > 0 && slices.ContainsFunc(purchases, func(b forecast.Purchase) bool { return b.HourlyCost == 0 }) {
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
