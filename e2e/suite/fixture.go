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

	"github.com/headroom-operator/headroom/crds"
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

	buffers   *crds.Client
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
	options.Logf = t.Logf
	l, err := lab.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { closeLab(l, t.Failed(), t.Logf) })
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
	var err error
	f.buffers, err = crds.NewClient(l.Config)
	f.Check(err)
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

// StartOperator runs an operator with extra flags, in an exclusive test.
func (f *Fixture) StartOperator(args ...string) *lab.Operator {
	f.T.Helper()
	return f.StartOperatorWith(lab.OperatorOptions{Args: args})
}

// StartOperatorWith is StartOperator with every option. The test fails if the
// operator logs a panic or a data race, or does not shut down cleanly at the end.
func (f *Fixture) StartOperatorWith(options lab.OperatorOptions) *lab.Operator {
	f.T.Helper()
	if !f.exclusive {
		f.T.Fatal("only a test that begins with Exclusive may start an operator")
	}
	options.Args = slices.Concat(operatorArgs, options.Args)
	operator, err := f.Lab.StartOperator(f.T.Context(), options)
	f.Check(err)
	f.Operator, f.operators = operator, append(f.operators, operator)
	return operator
}

// Check ends the test if there is an error.
func (f *Fixture) Check(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

// Eventually waits until check returns nil. Its error should say what is so
// and what was wanted, since the last one is the test's failure message.
func (f *Fixture) Eventually(check func(context.Context) error) {
	f.T.Helper()
	ctx, cancel := context.WithTimeout(f.T.Context(), patience)
	defer cancel()
	f.Check(lab.Await(ctx, func(ctx context.Context) error {
		if !f.exclusive && f.Operator != nil && f.Operator.Exited() {
			cancel()
		}
		return check(ctx)
	}))
}

// Apply applies YAML manifests, in the test's namespace unless they name one.
func (f *Fixture) Apply(manifests string) {
	f.T.Helper()
	objects, err := lab.ParseManifests([]byte(manifests))
	f.Check(err)
	for _, object := range objects {
		if object.GetNamespace() == "" {
			object.SetNamespace(f.Namespace)
		}
	}
	f.Check(f.Lab.Apply(f.T.Context(), objects...))
}

// Requests returns what the operators have asked of the API server since a time.
func (f *Fixture) Requests(since time.Time) []lab.Request {
	f.T.Helper()
	if os.Getenv(KubeconfigEnv) != "" {
		f.T.Skip("this test reads the lab's audit log")
	}
	requests, err := f.OperatorRequests(since)
	f.Check(err)
	return requests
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
		f.buffers.Buffers(f.Namespace).DeleteCollection(ctx, now, all),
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
