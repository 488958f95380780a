package suite

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const logTail = 30 // lines

// describe returns the state that explains most failures. It reports what it
// can and skips the rest, because the test has failed already.
func (f *Fixture) describe(ctx context.Context) string {
	var out strings.Builder
	fmt.Fprintf(&out, "state of namespace %s:\n", f.Namespace)
	if buffers, err := f.Lab.Buffers(f.Namespace).List(ctx, metav1.ListOptions{}); err == nil {
		for _, buffer := range buffers.Items {
			status, _ := yaml.Marshal(buffer.Status)
			fmt.Fprintf(&out, "--- buffer %s, generation %d\n%s", buffer.Name, buffer.Generation, status)
		}
	}
	for _, group := range f.groups {
		sizes, _ := group.Sizes(ctx)
		nodes, _ := group.Nodes(ctx)
		fmt.Fprintf(&out, "--- group %s: sizes %v, %d nodes\n", group.Spec.Name, sizes, len(nodes))
	}
	if f.Operator != nil {
		fmt.Fprintf(&out, "--- end of %s\n%s\n", f.Operator.LogFile(), f.operatorLogTail())
		if err := f.Operator.Faults(); err != nil {
			fmt.Fprintf(&out, "--- %v\n", err)
		}
	}
	return out.String()
}

// operatorLogTail leaves other tests' lines out of a running shared operator's log.
func (f *Fixture) operatorLogTail() string {
	if f.exclusive || f.Operator.Exited() {
		return f.Operator.Tail(logTail)
	}
	log, _ := f.Operator.Log()
	var ours []string
	for line := range strings.Lines(log) {
		if strings.Contains(line, f.Namespace) || strings.Contains(line, f.Pool) {
			ours = append(ours, line)
		}
	}
	return strings.Join(ours[max(0, len(ours)-logTail):], "")
}
