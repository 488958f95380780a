package main

import (
	"strings"
	"testing"
	"time"
)

func TestTheReportHasRatiosAndGrowth(t *testing.T) {
	r := &report{}
	small, large := size{nodes: 500}, size{nodes: 5000}
	r.add(churnLabel{small, "plain"}, oneEventRow, headroomName, 10)
	r.add(churnLabel{small, "mixed"}, oneEventRow, headroomName, 1)
	for name, ms := range map[string]float64{floorName: 5, releaseName: 60, headroomName: 15, autoscalerName: percentile([]time.Duration{never}, 50)} {
		r.add(churnLabel{large, "plain"}, oneEventRow, name, ms)
	}
	r.addGrowth()
	var table strings.Builder
	r.print(&table)
	for _, want := range []string{
		"| 5 | 60 | 15 | over 30000 | 12.00 | 3.00 | 0.25 |\n",
		"times as long as with 500 nodes | | | 1.50 | | | | |\n",
	} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &table)
		}
	}
}

func TestTheChartHasABarForTheRelease(t *testing.T) {
	r := &report{}
	r.add(size{}, takenRow, releaseName, 100)
	if svg, want := string(r.chart()), releaseName+`</text><rect x="140" y="38" width="260" height="14" fill="#`; !strings.Contains(svg, want) {
		t.Errorf("the chart lacks %q:\n%s", want, svg)
	}
}
