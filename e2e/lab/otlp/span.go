package otlp

import (
	"encoding/hex"

	commonv1 "go.opentelemetry.io/proto/otlp/common/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
)

// A Span is a received span. Its IDs are hexadecimal, as in log lines.
type Span struct {
	Name                  string
	TraceID, ID, ParentID string
	// LinkedTraces holds the trace ID of each link.
	LinkedTraces []string
	// Attributes and Resource hold strings, bools, int64s and float64s; any
	// other value is in its text form.
	Attributes, Resource map[string]any
}

func newSpan(span *tracev1.Span, resource []*commonv1.KeyValue) Span {
	s := Span{
		Name:       span.GetName(),
		TraceID:    hex.EncodeToString(span.GetTraceId()),
		ID:         hex.EncodeToString(span.GetSpanId()),
		ParentID:   hex.EncodeToString(span.GetParentSpanId()),
		Attributes: attributeMap(span.GetAttributes()),
		Resource:   attributeMap(resource),
	}
	for _, link := range span.GetLinks() {
		s.LinkedTraces = append(s.LinkedTraces, hex.EncodeToString(link.GetTraceId()))
	}
	return s
}

func attributeMap(attributes []*commonv1.KeyValue) map[string]any {
	values := make(map[string]any, len(attributes))
	for _, attribute := range attributes {
		switch value := attribute.GetValue().GetValue().(type) {
		case *commonv1.AnyValue_StringValue:
			values[attribute.GetKey()] = value.StringValue
		case *commonv1.AnyValue_BoolValue:
			values[attribute.GetKey()] = value.BoolValue
		case *commonv1.AnyValue_IntValue:
			values[attribute.GetKey()] = value.IntValue
		case *commonv1.AnyValue_DoubleValue:
			values[attribute.GetKey()] = value.DoubleValue
		default:
			values[attribute.GetKey()] = attribute.GetValue().String()
		}
	}
	return values
}
