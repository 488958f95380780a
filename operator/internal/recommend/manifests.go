package recommend

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-operator/headroom/operator/internal/render"
)

// Manifests returns YAML documents for kubectl apply, with the figures and the notes in comments.
func (a Advice) Manifests() (string, error) {
	var text strings.Builder
	// A page escapes every line break in what it is given, so nothing gets out of a comment.
	comment := func(draw func(*render.Page)) {
		page := render.NewPage(io.Discard)
		draw(page)
		for line := range strings.Lines(page.String()) {
			text.WriteString(strings.TrimSpace("# "+line) + "\n")
		}
	}
	comment(func(p *render.Page) { p.Notes(a.Notes) })
	for _, s := range a.Suggestions {
		text.WriteString("---\n")
		comment(s.draw)
		objects := []any{s.Buffer}
		if s.PodTemplate != nil {
			objects = append(objects, s.PodTemplate)
		}
		for i, object := range objects {
			if i > 0 {
				text.WriteString("---\n")
			}
			if err := writeYAML(&text, object); err != nil {
				return "", fmt.Errorf("write the manifest of %s/%s: %w", s.Namespace, s.Name, err)
			}
		}
	}
	return text.String(), nil
}

// writeYAML does not go by way of JSON text, as sigs.k8s.io/yaml does, which fails on a control character in an annotation.
func writeYAML(out io.Writer, object any) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	return errors.Join(encoder.Encode(fields), encoder.Close())
}

func (s Suggestion) draw(p *render.Page) {
	p.Linef("%s/%s: %s", s.Namespace, s.Name, s.For)
	switch starts, span := render.Count(s.Starts, "start"), render.Span(s.SpanSeconds); {
	case s.Starts == 0:
		p.Linef("No pod of it was seen, so there are no figures.")
	case s.Source == FromHistory:
		p.Linef("From its stored history: %s in the last %s.", starts, span)
	default:
		p.Linef("From only the pods and Jobs that exist: %s in the last %s.", starts, span)
	}
	rows := [][]render.Cell{render.Cells("TARGET", "HITS", "MEAN SIZE", "IDLE CHUNK-HOURS/DAY", "IDLE CPU", "COST/H", "COST/30 DAYS")}
	for _, e := range s.Estimates {
		hourly, monthly := "-", "-"
		if e.HourlyCost != nil {
			hourly, monthly = fmt.Sprintf("%.4f", *e.HourlyCost), fmt.Sprintf("%.2f", *e.HourlyCost*30*24)
		}
		rows = append(rows, render.Cells(render.Percent(e.Target), render.Percent(e.HitRate), e.MeanSize,
			e.IdleChunkHoursPerDay, strconv.FormatFloat(e.IdleCPU, 'f', -1, 64), hourly, monthly))
	}
	if len(s.Estimates) > 0 {
		p.Table("  ", rows)
	}
	if s.PricedBy == FromHistory {
		p.Linef("A chunk has cost %.4f an hour.", *s.ChunkHourlyPrice)
	} else if s.PricedBy != "" {
		p.Linef("A chunk costs %.4f an hour in %s.", *s.ChunkHourlyPrice, s.PricedBy)
	}
	p.Notes(s.Notes)
}
