package queue

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"k8s.io/utils/clock"

	"github.com/headroom-operator/headroom/observability"
)

// journal records when each key was worked on, in the test's virtual time.
type journal struct {
	mu    sync.Mutex
	start time.Time
	times map[string][]time.Duration
}

func newJournal() *journal { return &journal{start: time.Now(), times: map[string][]time.Duration{}} }

func (j *journal) note(key string) (attempt int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.times[key] = append(j.times[key], time.Since(j.start))
	return len(j.times[key])
}

func newQueue() *Queue[string] {
	return New[string]("stage", clock.RealClock{}, observability.NoMetrics())
}

func TestAFailingKeyBacksOffByItself(t *testing.T) {
	for name, fail := range map[string]func() error{
		"an error": func() error { return errors.New("no") },
		"a panic":  func() error { panic("no") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q, j := newQueue(), newJournal()
				q.Start(t.Context(), 1, func(_ context.Context, key string) error {
					if j.note(key) <= 3 && key == "bad" {
						return fail()
					}
					return nil
				})
				q.Add(t.Context(), "bad")
				q.AddAfter(t.Context(), "good", 7*time.Millisecond)
				time.Sleep(time.Hour)
				q.Drain()

				const ms = time.Millisecond
				if want := []time.Duration{0, 5 * ms, 15 * ms, 35 * ms}; !slices.Equal(j.times["bad"], want) {
					t.Errorf("the failing key ran at %v, want %v", j.times["bad"], want)
				}
				if want := []time.Duration{7 * ms}; !slices.Equal(j.times["good"], want) {
					t.Errorf("the other key ran at %v, want %v", j.times["good"], want)
				}
			})
		})
	}
}

func TestDrainFinishesWhatIsDueUnlessAbandoned(t *testing.T) {
	for name, test := range map[string]struct {
		abandon bool
		want    int
	}{"drained": {false, 3}, "abandoned": {true, 1}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, abandon := context.WithCancel(t.Context())
				defer abandon()
				q, j := newQueue(), newJournal()
				q.Start(ctx, 1, func(_ context.Context, key string) error {
					j.note(key)
					time.Sleep(time.Second)
					return nil
				})
				for _, key := range []string{"a", "b", "c"} {
					q.Add(ctx, key)
				}
				synctest.Wait()
				if test.abandon {
					abandon()
				}
				q.Drain()
				if len(j.times) != test.want {
					t.Errorf("worked on %v, want %d keys", j.times, test.want)
				}
			})
		})
	}
}

func TestMergedWorkContinuesTheFirstTraceAndLinksTheOthers(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	before := otel.GetTracerProvider()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)))
	t.Cleanup(func() { otel.SetTracerProvider(before) })

	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		first, firstSpan := observability.StartSpan(t.Context(), "first")
		second, secondSpan := observability.StartSpan(t.Context(), "second")
		q.Add(first, "key")
		time.Sleep(40 * time.Millisecond)
		q.Add(second, "key")
		q.Start(t.Context(), 1, func(context.Context, string) error { return nil })
		q.Drain()

		spans := recorder.Ended()
		if len(spans) != 1 {
			t.Fatalf("got %d spans, want one for the two causes", len(spans))
		}
		span := spans[0]
		if span.Name() != "stage" || span.Parent().SpanID() != firstSpan.SpanContext().SpanID() {
			t.Errorf("span %q has the parent %v, want the first cause", span.Name(), span.Parent().SpanID())
		}
		if links := span.Links(); len(links) != 1 || links[0].SpanContext.TraceID() != secondSpan.SpanContext().TraceID() {
			t.Errorf("links are %v, want the second cause", links)
		}
		if want := observability.AttrQueueWait.Float64(40); !slices.Contains(span.Attributes(), want) {
			t.Errorf("attributes are %v, want %v", span.Attributes(), want)
		}
	})
}
