package observability

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
)

// The outcomes of a pod's start.
const (
	startedInBuffer = "in_buffer"
	startedLate     = "waited"
)

// Metrics records what Headroom does.
type Metrics struct {
	meter metric.Meter

	bought, gaveBack, failures, podStarts, retries, panics metric.Int64Counter
	queueWait, queueWork, refill                           metric.Float64Histogram
	queueDepth, leading                                    metric.Int64ObservableGauge
	buffers                                                bufferGauges
}

// NoMetrics returns instruments that record nothing.
func NoMetrics() *Metrics {
	m, _ := newMetrics(noop.Meter{}) // The no-op meter cannot fail.
	return m
}

// instruments creates instruments and collects the errors.
type instruments struct {
	meter metric.Meter
	err   error
}

func (i *instruments) counter(name, description string) metric.Int64Counter {
	counter, err := i.meter.Int64Counter(name, metric.WithDescription(description))
	i.err = errors.Join(i.err, err)
	return counter
}

func (i *instruments) seconds(name, description string, buckets ...float64) metric.Float64Histogram {
	histogram, err := i.meter.Float64Histogram(name, metric.WithDescription(description), metric.WithUnit("s"),
		metric.WithExplicitBucketBoundaries(buckets...))
	i.err = errors.Join(i.err, err)
	return histogram
}

func (i *instruments) gauge(name, description string) metric.Int64ObservableGauge {
	gauge, err := i.meter.Int64ObservableGauge(name, metric.WithDescription(description))
	i.err = errors.Join(i.err, err)
	return gauge
}

func (i *instruments) floatGauge(name, description string) metric.Float64ObservableGauge {
	gauge, err := i.meter.Float64ObservableGauge(name, metric.WithDescription(description))
	i.err = errors.Join(i.err, err)
	return gauge
}

func newMetrics(meter metric.Meter) (*Metrics, error) {
	i := &instruments{meter: meter}
	quick := []float64{.001, .005, .025, .1, .25, 1, 5, 30}
	m := &Metrics{
		meter:      meter,
		bought:     i.counter("headroom.machines.bought", "Machines bought."),
		gaveBack:   i.counter("headroom.machines.given_back", "Machines given back."),
		failures:   i.counter("headroom.node_group.failures", "Times that a node group was backed off."),
		podStarts:  i.counter("headroom.pod.starts", "Pods that started in a buffer's room, or that had to wait for a node."),
		retries:    i.counter("headroom.queue.retries", "Keys that failed and were queued again."),
		panics:     i.counter("headroom.panics", "Panics that were contained."),
		queueWait:  i.seconds("headroom.queue.wait", "Time that a key spent in a queue.", quick...),
		queueWork:  i.seconds("headroom.queue.work", "Time spent working on a key.", quick...),
		refill:     i.seconds("headroom.refill.duration", "Time from a buffer falling short to being whole.", 1, 5, 15, 30, 60, 120, 180, 300, 600, 1200),
		queueDepth: i.gauge("headroom.queue.depth", "Keys waiting in a queue."),
		leading:    i.gauge("headroom.leading", "1 on the replica that leads and has made a plan, else 0."),
		buffers:    newBufferGauges(i),
	}
	// A series that first appears as 1 has no increase, so those that are known start at 0.
	for _, outcome := range [...]string{startedInBuffer, startedLate} {
		m.podStarts.Add(context.Background(), 0, with("outcome", outcome))
	}
	return m, i.err
}

func with(pairs ...string) metric.MeasurementOption {
	attributes := make([]attribute.KeyValue, 0, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		attributes = append(attributes, attribute.String(pairs[i], pairs[i+1]))
	}
	return metric.WithAttributes(attributes...)
}

// Bought counts machines bought on a node group.
func (m *Metrics) Bought(ctx context.Context, group string, machines int) {
	m.bought.Add(ctx, int64(machines), with("node_group", group))
}

// GaveBack counts machines given back on a node group.
func (m *Metrics) GaveBack(ctx context.Context, group string, machines int) {
	m.gaveBack.Add(ctx, int64(machines), with("node_group", group))
}

// BackedOff counts a failure of a node group; reason is one of a few fixed words.
func (m *Metrics) BackedOff(ctx context.Context, group, reason string) {
	m.failures.Add(ctx, 1, with("node_group", group, "reason", reason))
}

// PodStarted counts a pod that was bound at once in a buffer's room, or only after waiting.
func (m *Metrics) PodStarted(ctx context.Context, waited bool) {
	outcome := startedInBuffer
	if waited {
		outcome = startedLate
	}
	m.podStarts.Add(ctx, 1, with("outcome", outcome))
}

// Refilled records how long a buffer was short.
func (m *Metrics) Refilled(ctx context.Context, provider string, took time.Duration) {
	m.refill.Record(ctx, took.Seconds(), with("provider", provider))
}

// Worked records one turn of a queue's worker.
func (m *Metrics) Worked(ctx context.Context, queue string, waited, worked time.Duration) {
	labels := with("queue", queue)
	m.queueWait.Record(ctx, waited.Seconds(), labels)
	m.queueWork.Record(ctx, worked.Seconds(), labels)
}

// Retried counts a key that failed and was queued again.
func (m *Metrics) Retried(ctx context.Context, queue string) {
	m.retries.Add(ctx, 1, with("queue", queue))
}

// ObserveQueue reports a queue's depth whenever metrics are read.
func (m *Metrics) ObserveQueue(queue string, depth func() int) {
	m.retries.Add(context.Background(), 0, with("queue", queue))
	m.panics.Add(context.Background(), 0, with("queue", queue))
	// Registering fails only for an instrument of another meter.
	_, _ = m.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		o.ObserveInt64(m.queueDepth, int64(depth()), with("queue", queue))
		return nil
	}, m.queueDepth)
}

// ObserveLeading reports whether this replica is at work whenever metrics are read.
func (m *Metrics) ObserveLeading(leading func() bool) {
	_, _ = m.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		o.ObserveInt64(m.leading, oneIf(leading()))
		return nil
	}, m.leading)
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
