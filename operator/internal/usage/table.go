package usage

import (
	"slices"

	"github.com/headroom-operator/headroom/operator/internal/render"
)

var figureHeadings = render.Cells("PODS", "SERVED", "HIT RATE", "WAIT SAVED", "IDLE HOURS", "COST")

// Draw writes the report for a terminal.
func (r *Report) Draw(p *render.Page) {
	if len(r.Buffers) == 0 {
		p.Linef("No buffers found.")
		p.Notes(r.Notes)
		return
	}
	p.Table("", r.bufferRows())
	p.Linef("")
	p.Table("", r.namespaceRows())
	if summary := r.summary(); summary != "" {
		p.Linef("")
		p.Linef("%s", summary)
	}
	var findings [][]render.Cell
	for _, b := range r.Buffers {
		if finding := b.finding(); finding != "" {
			findings = append(findings, render.Cells(r.nameOf(b)+":", finding))
		}
	}
	if len(findings) > 0 {
		p.Linef("")
		p.Table("", findings)
	}
	p.Notes(r.Notes)
}

func (r *Report) bufferRows() [][]render.Cell {
	rows := [][]render.Cell{slices.Concat(render.Cells("NAMESPACE", "NAME", "HISTORY"), figureHeadings, render.Cells("TARGET"))}
	for _, b := range r.Buffers {
		goal := render.Cell{Text: b.targetCell()}
		if b.missedTarget() {
			goal.Colour = render.Red
		} else if b.TargetMet != nil {
			goal.Colour = render.Green
		}
		rows = append(rows, slices.Concat(render.Cells(b.Namespace, b.Name, b.historyCell()), b.cells(), []render.Cell{goal}))
	}
	if r.Namespace != "" {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return rows
}

func (r *Report) namespaceRows() [][]render.Cell {
	rows := [][]render.Cell{slices.Concat(render.Cells("NAMESPACE", "BUFFERS", "UNUSED"), figureHeadings)}
	add := func(name string, s Sum) {
		rows = append(rows, slices.Concat(render.Cells(name, s.Buffers, s.Unused), s.cells()))
	}
	for _, n := range r.Namespaces {
		add(n.Name, n.Sum)
	}
	if len(r.Namespaces) > 1 {
		add("TOTAL", r.Total)
	}
	return rows
}
