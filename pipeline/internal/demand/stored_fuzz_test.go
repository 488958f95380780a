package demand_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"testing"

	"github.com/headroom-operator/headroom/pipeline/internal/demand"
)

// data, unless it is empty, replaces the hours. The fuzzer could not get past gzip's checksum by itself.
func FuzzDecode(f *testing.F) {
	f.Add(version1, []byte{})
	f.Add(version1, make([]byte, 12*12+2*36))
	f.Add(`{"version":1,"at":7200,"selector":"a in (\u003c)","countedFrom":5,"level":{"size":9223372036854775807,"cost":1e30}}`, make([]byte, 12*12+36))
	f.Add(`{"version":2}`, []byte{})
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		var fields map[string]json.RawMessage
		if len(data) > 0 && json.Unmarshal([]byte(text), &fields) == nil && fields != nil {
			var packed bytes.Buffer
			w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
			_, _ = w.Write(data)
			_ = w.Close()
			fields["data"], _ = json.Marshal(packed.Bytes())
			edited, _ := json.Marshal(fields)
			text = string(edited)
		}
		h, err := demand.Decode(text)
		if err != nil {
			return
		}
		stored := h.Encode()
		again, err := demand.Decode(stored)
		if err != nil || len(stored) > demand.MaxBytes || len(h.Hours) > demand.KeptHours {
			t.Fatalf("%d hours are stored in %d bytes, and read back with %v", len(h.Hours), len(stored), err)
		}
		if again.Encode() != stored || again.At != h.At || again.Level != h.Level || again.Control != h.Control {
			t.Fatalf("stored %+v, and read %+v", h, again)
		}
	})
}
