package suite

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/e2e/lab"
)

const (
	// patience is how long a test waits for anything. Only a failure takes that long.
	patience = time.Minute
	// maxNameStem leaves room for the suffixes on machine and node names.
	maxNameStem = 20
)

// A Fixture is one test's share of the lab. Its methods fail the test on an
// error, and what they create is deleted when the test ends.
type Fixture struct {
	*lab.Lab
	T *testing.T
	// Namespace and Pool are unique to the test.
	Namespace, Pool string
	// Operator is the shared operator, or the last that the test started.
	Operator *lab.Operator

	exclusive bool
	groups    []*Group
	operators []*lab.Operator
}

// Shared begins a test that runs in parallel with others, against the shared operator.
func Shared(t *testing.T) *Fixture {
	t.Helper()
	t.Parallel()
	operator, err := sharedOperator(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, shared.lab)
	f.Operator = operator
	return f
}

// Exclusive begins a test that runs alone, with no operator until it starts
// one. Neither the test nor a parent of it may be parallel.
func Exclusive(t *testing.T) *Fixture {
	t.Helper()
	if err := stopSharedOperator(); err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, shared.lab)
	f.exclusive = true
	return f
}

// OwnLab is Exclusive on a new lab, for a test that would spoil the shared one
// or needs two API servers. It costs as much as many other tests together.
func OwnLab(t *testing.T, options lab.Options) *Fixture {
	t.Helper()
	if os.Getenv(KubeconfigEnv) != "" {
		t.Skip("this test needs a control plane of its own")
	}
	l := lab.StartFor(t, options)
	if err := l.InstallHeadroom(t.Context()); err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, l)
	f.exclusive = true
	return f
}

// Neighbour returns a fixture for a second namespace that uses the same pool.
func (f *Fixture) Neighbour() *Fixture {
	f.T.Helper()
	neighbour := newFixture(f.T, f.Lab)
	neighbour.Pool, neighbour.Operator = f.Pool, f.Operator
	return neighbour
}

func newFixture(t *testing.T, l *lab.Lab) *Fixture {
	t.Helper()
	name := uniqueName(t)
	f := &Fixture{Lab: l, T: t, Namespace: name, Pool: name}
	f.Check(l.EnsureNamespace(t.Context(), name))
	t.Cleanup(f.tearDown)
	return f
}

func uniqueName(t *testing.T) string {
	stem := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(strings.TrimPrefix(t.Name(), "Test")))
	return stem[:min(len(stem), maxNameStem)] + "-" + rand.String(5)
}

// tearDown deletes buffers and pods itself, so that the next operator does not
// meet them while the namespace controller is still at work.
func (f *Fixture) tearDown() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if f.T.Failed() {
		f.T.Log(f.describe(ctx))
	}

	var errs []error
	for _, operator := range f.operators {
		errs = append(errs, operator.Stop())
	}
	all, now := metav1.ListOptions{}, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)}
	errs = append(errs,
		f.Kube.CoreV1().Namespaces().Delete(ctx, f.Namespace, now),
		f.Lab.Buffers(f.Namespace).DeleteCollection(ctx, now, all),
		f.Kube.CoreV1().Pods(f.Namespace).DeleteCollection(ctx, now, all),
		f.Kube.CoreV1().Nodes().DeleteCollection(ctx, now, metav1.ListOptions{LabelSelector: staticLabel + "=" + f.Namespace}),
	)
	for _, group := range f.groups {
		errs = append(errs, group.Delete(ctx))
	}
	if err := errors.Join(slices.DeleteFunc(errs, apierrors.IsNotFound)...); err != nil {
		f.T.Error(err)
	}
}

// Apart returns a fixture with its own namespace and pool, under the same operator.
func (f *Fixture) Apart() *Fixture {
	f.T.Helper()
	apart := newFixture(f.T, f.Lab)
	if !f.exclusive { // An exclusive test may replace its operator.
		apart.Operator = f.Operator
	}
	return apart
}

// Alongside runs a subtest in a pool of its own, in parallel with the test's
// other such subtests, once the test's function has returned.
func (f *Fixture) Alongside(name string, test func(*Fixture)) {
	f.T.Run(name, func(t *testing.T) {
		t.Parallel()
		part := newFixture(t, f.Lab)
		test(part)
	})
}
