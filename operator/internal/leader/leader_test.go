package leader

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

func newElection() *Election {
	return &Election{deadline: 10 * time.Second, Interface: &resourcelock.LeaseLock{LockConfig: resourcelock.ResourceLockConfig{Identity: "us"}}}
}

func renew(e *Election, took time.Duration, answer error) {
	_ = e.write(context.Background(), resourcelock.LeaderElectionRecord{HolderIdentity: "us"}, func(context.Context, resourcelock.LeaderElectionRecord) error {
		time.Sleep(took)
		return answer
	})
}

func TestWritesPassOnlyWhileTheLeaseIsFresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newElection()
		want := func(when, method string, want error) {
			t.Helper()
			if err := e.Fence(httptest.NewRequestWithContext(t.Context(), method, "/", nil)); !errors.Is(err, want) {
				t.Errorf("%s, a %s gave %v, want %v", when, method, err, want)
			}
		}
		want("on a standby", http.MethodPatch, ErrLost)
		want("on a standby", http.MethodGet, nil)

		renew(e, 4*time.Second, nil)
		want("after a renewal", http.MethodPatch, nil)

		// The lease runs from when the renewal was sent, not from its answer.
		renew(e, 6*time.Second, errors.New("timeout"))
		want("past the deadline", http.MethodPatch, ErrLost)
	})
}

func TestAMissingRightOnTheLeaseIsNamedUntilItIsGranted(t *testing.T) {
	e := newElection()
	renew(e, 0, apierrors.NewForbidden(schema.GroupResource{Resource: "leases"}, LeaseName, errors.New("no")))
	if err := e.Err(); err == nil || !strings.Contains(err.Error(), "leases.coordination.k8s.io") {
		t.Errorf("the error is %v, want one that names the right", err)
	}
	if renew(e, 0, nil); e.Err() != nil {
		t.Errorf("the error is still %v", e.Err())
	}
}
