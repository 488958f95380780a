package observability

import (
	"context"

	"go.opentelemetry.io/otel/metric"
)

// BufferSample is the state of one served buffer when metrics are read.
type BufferSample struct {
	Namespace, Name, Provider string
	Asked, Wanted, Ready      int64
	Available                 bool
	// Reason is that of the Available condition.
	Reason string
	// Idle is the room held, in cores, bytes or devices, by resource name.
	Idle map[string]float64
	// HourlyCost is that room's share of the price of its machines, where they have one.
	HourlyCost float64
}

type bufferGauges struct {
	asked, wanted, ready, available, ignored metric.Int64ObservableGauge
	idle, cost                               metric.Float64ObservableGauge
}

func newBufferGauges(i *instruments) bufferGauges {
	return bufferGauges{
		asked:     i.gauge("headroom.buffer.chunks.asked", "Chunks asked for, before limits and quota."),
		wanted:    i.gauge("headroom.buffer.chunks.wanted", "Chunks granted, after limits and quota."),
		ready:     i.gauge("headroom.buffer.chunks.ready", "Chunks that fit on usable nodes now."),
		available: i.gauge("headroom.buffer.available", "1 if the buffer is Available, else 0."),
		ignored:   i.gauge("headroom.buffers.ignored", "Buffers whose strategy Headroom does not serve."),
		idle:      i.floatGauge("headroom.buffer.idle.resources", "Room held idle, in cores, bytes or devices."),
		cost:      i.floatGauge("headroom.buffer.idle.hourly_cost", "What the idle room costs an hour."),
	}
}

// ObserveBuffers calls sample whenever metrics are read. Nothing is kept
// between reads, so a buffer's series go when it does.
func (m *Metrics) ObserveBuffers(sample func() (served []BufferSample, ignored int)) {
	g := m.buffers
	// Registering fails only for an instrument of another meter.
	_, _ = m.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		served, ignored := sample()
		o.ObserveInt64(g.ignored, int64(ignored))
		for _, b := range served {
			g.observe(o, b)
		}
		return nil
	}, g.asked, g.wanted, g.ready, g.available, g.ignored, g.idle, g.cost)
}

func (g bufferGauges) observe(o metric.Observer, b BufferSample) {
	labels := with("namespace", b.Namespace, "buffer", b.Name, "provider", b.Provider)
	o.ObserveInt64(g.asked, b.Asked, labels)
	o.ObserveInt64(g.wanted, b.Wanted, labels)
	o.ObserveInt64(g.ready, b.Ready, labels)
	o.ObserveInt64(g.available, oneIf(b.Available), labels, with("reason", b.Reason))
	for resource, amount := range b.Idle {
		o.ObserveFloat64(g.idle, amount, labels, with("resource", resource))
	}
	if b.HourlyCost > 0 {
		o.ObserveFloat64(g.cost, b.HourlyCost, labels)
	}
}
