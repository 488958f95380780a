package suite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/otlp"
)

func TestOneBufferChangeIsOneTrace(t *testing.T) {
	for _, protocol := range []otlp.Protocol{otlp.GRPC, otlp.HTTP} {
		t.Run(string(protocol), func(t *testing.T) {
			collector, err := otlp.Start(t.Context(), protocol)
			if err != nil {
				t.Fatal(err)
			}
			// Registered first, so that it outlasts the operator's last export.
			t.Cleanup(collector.Close)

			f := Exclusive(t)
			f.Group(lab.GroupSpec{Max: 10, Machine: HeldMachine(fourCPUs)})
			buffer := f.BufferOf("web", 0, f.Shape("cpu=1"))
			operator := f.StartOperatorWith(lab.OperatorOptions{Args: []string{"--log-format", "json"}, Env: collector.Env()})
			buffer.AwaitChunks(0, 0)

			buffer.Update(Replicas(6))
			buffer.AwaitUnavailable(crds.ReasonWaitingForNodes)
			var traceID string
			f.Eventually(func(context.Context) (err error) {
				traceID, err = traceOfPurchase(collector.Spans())
				return err
			})

			log, err := operator.Log()
			f.Check(err)
			if ids := loggedTraceIDs(t, log); !slices.Contains(ids, traceID) {
				t.Errorf("log lines carry the trace IDs %v, want %s among them", ids, traceID)
			}
		})
	}
}

// traceOfPurchase returns the ID of a trace that goes through every stage to a scale write.
func traceOfPurchase(spans []otlp.Span) (string, error) {
	err := errors.New("no span is named PATCH machinedeployments")
	for _, span := range spans {
		if span.Name != "PATCH machinedeployments" {
			continue
		}
		trace := slices.DeleteFunc(slices.Clone(spans), func(s otlp.Span) bool { return s.TraceID != span.TraceID })
		if err = checkTrace(trace, span); err == nil {
			return span.TraceID, nil
		}
	}
	return "", err
}

func checkTrace(trace []otlp.Span, write otlp.Span) error {
	byID := map[string]otlp.Span{}
	var queued []string
	for _, span := range trace {
		byID[span.ID] = span
		if _, ok := span.Attributes["headroom.queue.wait_ms"]; ok {
			queued = append(queued, span.Name)
		}
	}
	for _, stage := range []string{"validate", "resolve", "translate", "actuate", "status"} {
		if !slices.Contains(queued, stage) {
			return fmt.Errorf("the spans with a queue time in the purchase's trace are %v, want %s among them", queued, stage)
		}
	}
	for span, ok := write, true; ok; span, ok = byID[span.ParentID] {
		if span.Name == "actuate" {
			return nil
		}
	}
	return errors.New("the scale write is not below the actuate span")
}

func loggedTraceIDs(t *testing.T, log string) (ids []string) {
	for line := range strings.Lines(log) {
		var entry struct {
			TraceID string `json:"trace_id"`
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Errorf("log line %q is not JSON: %v", line, err)
		}
		if entry.TraceID != "" {
			ids = append(ids, entry.TraceID)
		}
	}
	return ids
}
