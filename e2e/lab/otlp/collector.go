// Package otlp is an in-process OpenTelemetry collector. It receives traces and
// metrics over OTLP, by gRPC or HTTP, and keeps them for a test to read.
package otlp

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	metricsservice "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	traceservice "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	metricsv1 "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/grpc"
	_ "google.golang.org/grpc/encoding/gzip" // Exporters may compress.
)

// A Protocol is a value of OTEL_EXPORTER_OTLP_PROTOCOL.
type Protocol string

// The protocols that a Collector can speak.
const (
	GRPC Protocol = "grpc"
	HTTP Protocol = "http/protobuf"
)

// A Collector listens for one protocol on a loopback port.
type Collector struct {
	protocol Protocol
	address  string
	stop     func()
	serving  sync.WaitGroup

	mu      sync.Mutex
	spans   []Span
	metrics []*metricsv1.Metric
}

// Start returns a collector that runs until Close.
func Start(ctx context.Context, protocol Protocol) (*Collector, error) {
	if protocol != GRPC && protocol != HTTP {
		return nil, fmt.Errorf("unknown OTLP protocol %q", protocol)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &Collector{protocol: protocol, address: listener.Addr().String()}
	traces, metrics := traceReceiver{collector: c}, metricsReceiver{collector: c}

	// Both servers return an error from Serve when they are stopped.
	if protocol == GRPC {
		server := grpc.NewServer()
		traceservice.RegisterTraceServiceServer(server, traces)
		metricsservice.RegisterMetricsServiceServer(server, metrics)
		c.stop = server.Stop
		c.serving.Go(func() { _ = server.Serve(listener) })
		return c, nil
	}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/traces", overHTTP(traces.Export))
	mux.Handle("POST /v1/metrics", overHTTP(metrics.Export))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	c.stop = func() { server.Close() }
	c.serving.Go(func() { _ = server.Serve(listener) })
	return c, nil
}

// Close stops listening. What was received can still be read.
func (c *Collector) Close() {
	c.stop()
	c.serving.Wait()
}

// Env returns the standard variables that make a program export here, promptly.
func (c *Collector) Env() []string {
	return []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + c.address,
		"OTEL_EXPORTER_OTLP_PROTOCOL=" + string(c.protocol),
		"OTEL_BSP_SCHEDULE_DELAY=100",
		"OTEL_METRIC_EXPORT_INTERVAL=500",
	}
}

// Spans returns the spans received so far.
func (c *Collector) Spans() []Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans)
}

// Metrics returns the metrics of the latest export.
func (c *Collector) Metrics() []*metricsv1.Metric {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.metrics
}
