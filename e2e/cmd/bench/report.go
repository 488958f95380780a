package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math"
	"slices"
	"strings"
)

const (
	newBufferRow = "New buffer to scale write: median ms"
	takenRow     = "A pod takes the room, to scale write: median ms"
	oneEventRow  = "One event, without churn: refill median, ms"
)

var columns = []string{floorName, releaseName, headroomName, autoscalerName, karpenterName}

// ratios are printed after the figures, as one column divided by another.
var ratios = [][2]string{{releaseName, floorName}, {headroomName, floorName}, {headroomName, releaseName}}

type report struct {
	rows []*row
	// scene is the one that is being played.
	scene    string
	failures []error
}

// A title stands for the cluster in rows that have no size.
type title string

func (t title) String() string { return string(t) }

type row struct {
	cluster fmt.Stringer
	measure string
	values  map[string]float64
}

func (r *report) add(cluster fmt.Stringer, measure, column string, value float64) {
	log.Printf("  %s: %s: %s", column, measure, figure(value))
	i := slices.IndexFunc(r.rows, func(other *row) bool { return other.cluster == cluster && other.measure == measure })
	if i < 0 {
		i, r.rows = len(r.rows), append(r.rows, &row{cluster, measure, map[string]float64{}})
	}
	r.rows[i].values[column] = value
}

// fail notes an error, if there is one, for the end of the run.
func (r *report) fail(err error) {
	if err != nil {
		log.Printf("  FAILED: %v", err)
		r.failures = append(r.failures, fmt.Errorf("scene %s: %w", r.scene, err))
	}
}

// addGrowth divides the latency of one event in each variant by that in a cluster of a tenth of the size.
func (r *report) addGrowth() {
	for _, large := range r.rows {
		for _, small := range r.rows {
			l, _ := large.cluster.(churnLabel)
			s, _ := small.cluster.(churnLabel)
			if large.measure != oneEventRow || small.measure != oneEventRow || l.variant != s.variant || l.nodes != 10*s.nodes {
				continue
			}
			for _, column := range columns {
				if ratio, ok := divide(large.values[column], small.values[column]); ok {
					r.add(large.cluster, fmt.Sprintf("One event: times as long as with %d nodes", s.nodes), column, ratio)
				}
			}
		}
	}
}

func divide(a, b float64) (float64, bool) {
	return a / b, a > 0 && b > 0 && !math.IsInf(a+b, 0)
}

func figure(value float64) string {
	if math.IsInf(value, 1) {
		return fmt.Sprint("over ", patience.Milliseconds())
	}
	if value >= 100 || value == math.Trunc(value) {
		return fmt.Sprintf("%.0f", value)
	}
	if value < 3 {
		return fmt.Sprintf("%.2f", value)
	}
	return fmt.Sprintf("%.1f", value)
}

func (r *report) print(out io.Writer) {
	columns := slices.DeleteFunc(slices.Clone(columns), func(column string) bool {
		return !slices.ContainsFunc(r.rows, func(row *row) bool { _, measured := row.values[column]; return measured })
	})
	ratios := slices.DeleteFunc(slices.Clone(ratios), func(pair [2]string) bool {
		return !slices.Contains(columns, pair[0]) || !slices.Contains(columns, pair[1])
	})
	heads := slices.Clone(columns)
	for _, pair := range ratios {
		heads = append(heads, pair[0]+" ÷ "+pair[1])
	}
	fmt.Fprintf(out, "| Cluster | Measure | %s |\n|---|---|%s\n", strings.Join(heads, " | "), strings.Repeat("---|", len(heads)))
	for i, row := range r.rows {
		cluster := row.cluster.String()
		if i > 0 && r.rows[i-1].cluster == row.cluster {
			cluster = ""
		}
		fmt.Fprintf(out, "| %s | %s |", cluster, row.measure)
		for _, column := range columns {
			if value, ok := row.values[column]; ok {
				fmt.Fprintf(out, " %s", figure(value))
			}
			fmt.Fprint(out, " |")
		}
		for _, pair := range ratios {
			if ratio, ok := divide(row.values[pair[0]], row.values[pair[1]]); ok {
				fmt.Fprintf(out, " %.2f", ratio)
			}
			fmt.Fprint(out, " |")
		}
		fmt.Fprintln(out)
	}
}

// chart draws the reaction times as bars on a logarithmic scale, from 1 ms to 10 s.
func (r *report) chart() []byte {
	const left, decade, line = 140, 130, 20
	colours := map[string]string{floorName: "#9aa0a6", releaseName: "#8ab4f8", headroomName: "#1a73e8", autoscalerName: "#e8710a"}
	var bars bytes.Buffer
	y := 0
	for _, row := range r.rows {
		if row.measure != newBufferRow && row.measure != takenRow {
			continue
		}
		y += line + 10
		fmt.Fprintf(&bars, `<text x="8" y="%d" font-weight="bold">%s (%s)</text>`+"\n", y, row.measure, row.cluster)
		for _, column := range columns {
			if value, ok := row.values[column]; ok {
				y += line
				width := max(decade*math.Log10(min(value, 10_000)), 1)
				fmt.Fprintf(&bars, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="14" fill="%s"/><text x="%.0f" y="%d">%s</text>`+"\n",
					left-8, y, column, left, y-12, width, colours[column], left+width+6, y, figure(value))
			}
		}
	}
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="740" height="%d" font-family="sans-serif" font-size="12">`+"\n", y+2*line+10)
	fmt.Fprintln(&svg, `<rect width="100%" height="100%" fill="white"/>`)
	for i, label := range []string{"1 ms", "10 ms", "100 ms", "1 s", "10 s"} {
		x := left + i*decade
		fmt.Fprintf(&svg, `<path d="M%d 12V%d" stroke="#e4e4e4"/><text x="%d" y="%d" text-anchor="middle" fill="#555">%s</text>`+"\n", x, y+12, x, y+30, label)
	}
	return fmt.Appendf(svg.Bytes(), "%s</svg>\n", &bars)
}
