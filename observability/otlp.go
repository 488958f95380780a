package observability

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

const (
	protocolGRPC = "grpc"
	protocolHTTP = "http/protobuf"
)

// otlpProtocol returns how to export a signal (TRACES or METRICS), or "" for not at all.
// The exporters read the remaining variables themselves.
func otlpProtocol(signal string) (string, error) {
	env := func(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(name))) }
	if env("OTEL_SDK_DISABLED") == "true" {
		return "", nil
	}
	wanted := false
	chosen := env("OTEL_" + signal + "_EXPORTER")
	for exporter := range strings.SplitSeq(chosen, ",") {
		switch exporter = strings.TrimSpace(exporter); {
		case exporter == "otlp":
			wanted = true
		case exporter == "", exporter == "none", exporter == "prometheus" && signal == "METRICS":
		default:
			return "", fmt.Errorf("OTEL_%s_EXPORTER names %q: use otlp or none", signal, exporter)
		}
	}
	if chosen == "" {
		wanted = env("OTEL_EXPORTER_OTLP_ENDPOINT")+env("OTEL_EXPORTER_OTLP_"+signal+"_ENDPOINT") != ""
	}
	if !wanted {
		return "", nil
	}
	protocol := cmp.Or(env("OTEL_EXPORTER_OTLP_"+signal+"_PROTOCOL"), env("OTEL_EXPORTER_OTLP_PROTOCOL"), protocolHTTP)
	if protocol != protocolGRPC && protocol != protocolHTTP {
		return "", fmt.Errorf("the OTLP protocol %q is not supported: set OTEL_EXPORTER_OTLP_PROTOCOL to grpc or http/protobuf", protocol)
	}
	return protocol, nil
}

func traceExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	switch protocol, err := otlpProtocol("TRACES"); protocol {
	case protocolGRPC:
		return otlptracegrpc.New(ctx)
	case protocolHTTP:
		return otlptracehttp.New(ctx)
	default:
		return nil, err
	}
}

func metricExporter(ctx context.Context) (sdkmetric.Exporter, error) {
	switch protocol, err := otlpProtocol("METRICS"); protocol {
	case protocolGRPC:
		return otlpmetricgrpc.New(ctx)
	case protocolHTTP:
		return otlpmetrichttp.New(ctx)
	default:
		return nil, err
	}
}
