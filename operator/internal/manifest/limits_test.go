package manifest

import (
	"fmt"
	"runtime/metrics"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n"
	widget    = `{"apiVersion": "example.com/v1", "kind": "Widget", "spec": [`
)

func aliasBomb() string {
	return configMap + "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a, ", 10_000) + "]"
}

// nestedAliases has each of n anchors refer to the one before as the format says.
func nestedAliases(n int, format string) string {
	text := configMap + "a0: &a0 {k: v}\n"
	for i := range n {
		text += fmt.Sprintf("a%d: &a%[1]d %s\n", i+1, strings.ReplaceAll(format, "#", fmt.Sprint("*a", i)))
	}
	return text
}

func numbered(n int, format string) string {
	text := &strings.Builder{}
	for i := range n {
		fmt.Fprintf(text, format, i)
	}
	return text.String()
}

func TestInputPastALimitIsRefusedByName(t *testing.T) {
	const objectValues, objectBytes = "more than 500000 values, which is the limit of one object", "larger than 8 MiB, which is the limit of one object"
	numbers := strings.Repeat("1,", maxObjectValues) + "1"
	for name, c := range map[string]struct{ text, want string }{
		"aliases of a string":    {aliasBomb(), "with its aliases expanded, it is " + objectBytes},
		"aliases in a List":      {"apiVersion: v1\nkind: List\nitems:\n- &a {k: " + strings.Repeat("x", 100_000) + "}\n" + strings.Repeat("- *a\n", 1000), objectBytes},
		"nested aliases":         {nestedAliases(80, "[#, #, #]"), "with its aliases expanded"},
		"merge keys":             {nestedAliases(40, "{<<: [#, #]}"), "with its aliases expanded"},
		"depth through aliases":  {nestedAliases(3, strings.Repeat("[", 50)+"#"+strings.Repeat("]", 50)), "more than 100 deep"},
		"an alias of itself":     {configMap + "a: &a [*a]", "alias of itself"},
		"a tag directive":        {"%TAG ! long\u0085--- \n" + configMap + "a: !a 1", "%TAG directive"},
		"many buffers":           {numbered(maxBuffers+1, `{"apiVersion": "autoscaling.x-k8s.io/v1beta1", "kind": "CapacityBuffer", "metadata": {"name": "b%d"}}`), "more than 10000 buffers"},
		"many quotas":            {numbered(maxPolicies+1, `{"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q%d"}}`), "more than 100 ResourceQuotas"},
		"many ranges":            {numbered(maxPolicies/2+1, `{"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "r%d"}, "spec": {"limits": [{}, {}]}}`), "items of LimitRanges"},
		"deep JSON":              {widget + strings.Repeat("[", 200) + strings.Repeat("]", 201) + "}", "more than 100 deep"},
		"numbers":                {"[" + strings.Repeat("1,", maxValues) + "1]", "more than 5000000 values"},
		"numbers in JSON":        {widget + numbers + "]}", objectValues},
		"numbers in YAML":        {configMap + "a:\n" + strings.Repeat("- 1\n", maxObjectValues), objectValues},
		"other line breaks":      {configMap + "a:\n" + strings.Repeat("-\u0085", maxObjectValues), objectValues},
		"a large map":            {configMap + strings.Repeat("a: 1\n", maxObjectValues), objectValues},
		"numbers in a JSON item": {`{"apiVersion": "v1", "kind": "List", "items": [` + widget + numbers + "]}]}", objectValues},
		"numbers in a YAML item": {"apiVersion: v1\nkind: List\nitems:\n- [" + numbers + "]", objectValues},
		"numbers beside items":   {"apiVersion: v1\nkind: List\nitems:\n- {}\na: [" + numbers + "]", objectValues},
		"numbers as items":       {`{"apiVersion": "v1", "kind": "List", "items": [` + numbers + "]}", "item 1: this is not a Kubernetes object"},
		"a long string":          {configMap + "a: " + strings.Repeat("x", maxObjectBytes), objectBytes},
		"tiny documents":         {"{\"apiVersion\": \"v1\", \"kind\": \"List\"}" + strings.Repeat(" null", maxObjects), "more than 100000 documents and items"},
		"empty containers":       {`{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [` + strings.Repeat("{},", maxObjectParts) + "{}]}}", "more than 100000 maps and list items"},
		"many kept":              {strings.Repeat(widget+strings.Repeat("{},", 90_000)+"{}]}", 9), "more than 750000 maps and list items"},
		"a quantity in a status": {"{apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{status: {capacity: {storage: '1e-999999999'}}}]}}", "out of range"},
	} {
		if _, err := readText(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: the error is %v, want one with %q", name, err, c.want)
		}
	}
}

func TestAliasesCountTowardsAllInput(t *testing.T) {
	r := &reader{read: budget{size: size{bytes: maxBytes - 1000}}}
	text := configMap + "a: &a " + strings.Repeat("x", 400) + "\nb: [*a, *a]"
	if err := r.stream("file", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), "with its aliases expanded, the input is larger than 32 MiB") {
		t.Errorf("the error is %v", err)
	}
}

func TestAnchorsAndMergeKeysAreRead(t *testing.T) {
	set, err := readText(`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [&a {name: a, resources: {requests: {cpu: 2}}}, {<<: *a, name: b}]}}`)
	if err != nil {
		t.Fatal(err)
	}
	if b := set.Objects[0].(*corev1.Pod).Spec.Containers[1]; b.Name != "b" || b.Resources.Requests.Cpu().Value() != 2 {
		t.Errorf("the second container is %+v", b)
	}
}

func TestAScriptMayMentionATagDirective(t *testing.T) {
	if _, err := readText(configMap + "data:\n  a: |\n    %TAG ! b\n    docker pull app:%TAG%\n"); err != nil {
		t.Error(err)
	}
}

func TestALastLineThatFillsTheReadersBufferIsRead(t *testing.T) {
	const last = "metadata: {name: a}"
	if set, err := readText("apiVersion: v1\nkind: Namespace\n" + last + strings.Repeat(" ", 4096-len(last))); err != nil || len(set.Objects) != 1 {
		t.Errorf("read %v, %v", set, err)
	}
}

// exported is what kubectl get prints of some Deployments.
func exported(n int) string {
	text := &strings.Builder{}
	text.WriteString("apiVersion: v1\nitems:\n")
	for i := range n {
		fmt.Fprintf(text, `- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web-%d
  spec:
    template:
      spec:
        containers:
        - args:
          - |
            ls * && cat <<END
            items:

            - END
          env:
%s          name: app
`, i, strings.Repeat("          - name: SOME_SETTING\n            value: some-value\n", 60))
	}
	return text.String() + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
}

func TestALargeListReadsAsASmallOne(t *testing.T) {
	small := exported(3)
	want, err := readText(small)
	if err != nil || len(want.Objects) != 3 {
		t.Fatalf("read %v, %v", want, err)
	}
	asJSON, _ := yaml.YAMLToJSON([]byte(small))
	head, rest, _ := strings.Cut(small, "items:\n")
	items, tail, _ := strings.Cut(rest, "\nkind: List")
	padding := "# " + strings.Repeat(",", maxObjectValues/2) + "\n"
	for name, text := range map[string]string{
		"yaml":     strings.ReplaceAll(small, "- apiVersion", padding+"- apiVersion"),
		"indented": strings.ReplaceAll(head+"items: # all\n  "+strings.ReplaceAll(items, "\n", "\n  ")+"\nkind: List"+tail, "  - apiVersion", padding+"  - apiVersion"),
		"json":     "{" + strings.Repeat(" ", maxObjectBytes) + string(asJSON[1:]),
	} {
		if sizeOf([]byte(text)).checkObject() == nil {
			t.Errorf("%s is not large", name)
		}
		if got, err := readText(text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: %v\n%s", name, err, cmp.Diff(got, want))
		}
	}
}

// BenchmarkLimits reports the most memory that the process has held, so run each case in a process of its own.
func BenchmarkLimits(b *testing.B) {
	for _, c := range []struct {
		name    string
		text    func() string
		refused bool
	}{
		{"export-100", func() string { return exported(100) }, false},
		{"export-1000", func() string { return exported(1000) }, false},
		{"export-30MB", func() string { return exported(7500) }, false},
		{"densest-object", func() string { return configMap + "a: [" + strings.Repeat("a: 1,", maxObjectValues/2-10) + "]" }, false},
		{"aliases", aliasBomb, true},
		{"numbers-30MB", func() string { return strings.Repeat("- 1\n", 7_500_000) }, true},
	} {
		b.Run(c.name, func(b *testing.B) {
			text := c.text()
			reportCPU(b, func() {
				if _, err := readText(text); (err != nil) != c.refused {
					b.Fatal(err)
				}
			})
			held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
			metrics.Read(held)
			b.ReportMetric(float64(held[0].Value.Uint64())/(1<<20), "MiB-peak")
			b.ReportMetric(float64(len(text))/(1<<20), "MiB-input")
		})
	}
}

// reportCPU calls op in the benchmark's loop. Unlike ns/op, what it reports holds on a busy machine.
func reportCPU(b *testing.B, op func()) {
	used := func() float64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	before := used()
	for b.Loop() {
		op()
	}
	b.ReportMetric((used()-before)/float64(b.N), "CPU-ms/op")
}
