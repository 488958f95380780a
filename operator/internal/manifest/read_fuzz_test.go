package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	apiyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

func addSeeds(f *testing.F) {
	for _, text := range []string{
		bufferYAML, bufferJSON + bufferJSON, bufferJSON + "\n---\n" + bufferYAML, "---\n--- # none\n" + bufferYAML + "---\n", "{a: 1}\n--- b", podAsking("1"),
		"apiVersion: v1\nitems:\n- {apiVersion: v1, kind: Namespace, metadata: {name: a}}\n# b\n-\n  a: |\n    - b\nkind: List\n",
		nestedAliases(3, "{<<: [#, #]}"), "- ? a\n  : [b, {c, d}]\n- - - e\n", "items:#\n-",
	} {
		f.Add(text)
	}
}

func FuzzRead(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		set, err := readText(text)
		if err != nil {
			if len([]rune(err.Error())) > maxMessage+100 {
				t.Fatalf("the error has %d bytes", len(err.Error()))
			}
			return
		}
		for _, object := range set.Objects {
			if len(validation.IsDNS1123Subdomain(object.GetName())) > 0 || object.GetNamespace() != "" && object.GetNamespace() != "shop" {
				t.Fatalf("read %s/%s", object.GetNamespace(), object.GetName())
			}
		}
	})
}

// Whatever kubectl's decoder reads, documents splits in the same way, and sizeOf and aliased count enough of it.
func FuzzDocuments(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		data, err := plainText([]byte(text + "\n"))
		if err != nil {
			return
		}
		var got []any
		var ours error
		for d, err := range documents(data) {
			r := &reader{}
			value, refusal := r.parse(d, 0)
			if refusal != nil {
				return // The library may not end on it.
			}
			if ours = err; valuesIn(value) > sizeOf(d.text).values+r.read.values {
				t.Fatalf("%q has %d values, and fewer were counted", d.text, valuesIn(value))
			}
			if value != nil {
				got = append(got, value)
			}
		}
		var want []any
		for decoder := apiyaml.NewYAMLOrJSONDecoder(strings.NewReader(string(data)), len(data)); ; {
			var value any
			if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return
			}
			if value != nil {
				want = append(want, value)
			}
		}
		if ours != nil || !sameJSON(got, want) {
			t.Fatalf("read %v, %v; want %v", got, ours, want)
		}
	})
}

// A list that is read an item at a time gives an error, or the items of the whole.
func FuzzCutItems(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		data, _ := plainText([]byte(text))
		r := &reader{}
		whole, err := r.parse(document{text: data}, 0)
		head, items, ok := cutItems(document{text: data})
		if err != nil || !ok || strings.Count(string(data), "items") > 1 || strings.Contains(string(data), "---") {
			return
		}
		list, err := r.parse(head, 0)
		fields, _ := list.(map[string]any)
		got, isList := fields["items"].([]any)
		if err != nil || !isList {
			return
		}
		for item := range items {
			value, err := r.parse(item, 1)
			if err != nil {
				return
			}
			values, _ := value.([]any)
			got = append(got, values...)
		}
		if want, _ := whole.(map[string]any); !sameJSON(got, want["items"]) {
			printed, _ := yaml.Marshal(got)
			t.Fatalf("the items are\n%s\nwant %v", printed, want["items"])
		}
	})
}

func valuesIn(value any) (count int) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			count += 1 + valuesIn(item)
		}
	case map[string]any:
		for _, item := range v {
			count += 1 + valuesIn(item)
		}
	}
	return count
}

// sameJSON takes numbers of different types as equal.
func sameJSON(a, b any) bool {
	plain := func(value any) (decoded any) {
		encoded, _ := json.Marshal(value)
		_ = json.Unmarshal(encoded, &decoded)
		return decoded
	}
	return reflect.DeepEqual(plain(a), plain(b))
}
