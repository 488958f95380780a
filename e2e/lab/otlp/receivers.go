package otlp

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"

	metricsservice "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	traceservice "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	metricsv1 "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"
)

type traceReceiver struct {
	traceservice.UnimplementedTraceServiceServer
	collector *Collector
}

func (r traceReceiver) Export(_ context.Context, request *traceservice.ExportTraceServiceRequest) (*traceservice.ExportTraceServiceResponse, error) {
	r.collector.mu.Lock()
	defer r.collector.mu.Unlock()
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				r.collector.spans = append(r.collector.spans, newSpan(span, resource.GetResource().GetAttributes()))
			}
		}
	}
	return &traceservice.ExportTraceServiceResponse{}, nil
}

type metricsReceiver struct {
	metricsservice.UnimplementedMetricsServiceServer
	collector *Collector
}

func (r metricsReceiver) Export(_ context.Context, request *metricsservice.ExportMetricsServiceRequest) (*metricsservice.ExportMetricsServiceResponse, error) {
	var metrics []*metricsv1.Metric
	for _, resource := range request.GetResourceMetrics() {
		for _, scope := range resource.GetScopeMetrics() {
			metrics = append(metrics, scope.GetMetrics()...)
		}
	}
	r.collector.mu.Lock()
	defer r.collector.mu.Unlock()
	r.collector.metrics = metrics
	return &metricsservice.ExportMetricsServiceResponse{}, nil
}

// overHTTP serves a gRPC Export method as OTLP/HTTP. An empty body is a valid
// encoding of the response to a successful export.
func overHTTP[Request, Response proto.Message](export func(context.Context, Request) (Response, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var prototype Request
		request := prototype.ProtoReflect().New().Interface().(Request)
		err := readMessage(r, request)
		if err == nil {
			_, err = export(r.Context(), request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/x-protobuf")
	}
}

func readMessage(r *http.Request, message proto.Message) (err error) {
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return err
		}
	}
	encoded, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return proto.Unmarshal(encoded, message)
}
