package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	kubefake "k8s.io/client-go/kubernetes/fake"
	k8stesting "k8s.io/client-go/testing"

	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

// simulation is a world in which machines come and go. The provider plans only after an event or on a
// timer of its own, as it does in the operator, so a timer that it forgets leaves it stuck here too.
type simulation struct {
	*world
	rand    *rand.Rand
	kube    *kubefake.Clientset
	groups  []*simGroup
	buffers []*simBuffer
	// deliveredLess says that some machine has come with a single device, so that more of them were rightly bought.
	deliveredLess bool
	// writtenOff is the most machines that have been on the way in groups that were backing off for a taint.
	writtenOff int64

	began  time.Time
	agenda []event // Soonest first.
	// wake is the provider's earliest timer, and last its latest plan.
	wake    time.Time
	last    planned
	history []string
}

type event struct {
	at time.Time
	do func()
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{rand: rand.New(rand.NewPCG(seed, 0))}
	s.world = newWorld(t, s.makeGroups()...)
	s.began, s.kube = s.clock.Now(), s.Kube.(*kubefake.Clientset)
	s.kube.PrependReactor("list", "pods", s.listPods)
	s.Replan = func(_ context.Context, after time.Duration) { s.wakeAt(s.clock.Now().Add(after)) }
	s.makeBuffers()
	s.restartOperator()
	for _, g := range s.groups {
		s.reconcile(g)
	}
	// Headroom is installed either on a settled cluster, or while the first machines are still booting.
	if s.oneIn(2) {
		for ; len(s.agenda) > 0; s.agenda = s.agenda[1:] {
			s.clock.SetTime(s.agenda[0].at)
			s.agenda[0].do()
		}
		s.clock.Step(time.Hour)
	}
	return s
}

func (s *simulation) listPods(action k8stesting.Action) (bool, runtime.Object, error) {
	node, _ := action.(k8stesting.ListAction).GetListRestrictions().Fields.RequiresExactMatch("spec.nodeName")
	pods := &corev1.PodList{}
	for _, m := range s.machines() {
		if m.name == node && m.pod != nil {
			pods.Items = append(pods.Items, *m.pod)
		}
	}
	return true, pods, nil
}

func (s *simulation) restartOperator() {
	s.log("Headroom starts")
	s.restart()
	s.planner, s.wake = fit.NewPlanner(s.ledger), time.Time{}
	// react does the queues' work, in a fixed order.
	s.provider.groups.keys.ShutDown()
	s.nodes.keys.ShutDown()
}

func pick[T any](s *simulation, options ...T) T { return options[s.rand.IntN(len(options))] }

func (s *simulation) oneIn(n int) bool { return s.rand.IntN(n) == 0 }

func (s *simulation) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(s.rand.Int64N(int64(most-least)))).Truncate(time.Millisecond)
}

func (s *simulation) machines() (all []*simMachine) {
	for _, g := range s.groups {
		all = append(all, g.machines...)
	}
	return all
}

func (s *simulation) machineObject(m *simMachine) *unstructured.Unstructured {
	return must(s.resource(objects.KindMachine).Get(s.t.Context(), m.name, metav1.GetOptions{}))
}

func (s *simulation) after(delay time.Duration, do func()) {
	at := s.clock.Now().Add(delay)
	s.agenda = slices.Insert(s.agenda, sort.Search(len(s.agenda), func(i int) bool { return s.agenda[i].at.After(at) }), event{at, do})
}

// afterFor is after, for something that no longer happens once the machine is being deleted.
func (s *simulation) afterFor(m *simMachine, delay time.Duration, do func()) {
	s.after(delay, func() {
		if !m.deleting {
			do()
		}
	})
}

func (s *simulation) wakeAt(at time.Time) {
	if !at.IsZero() && (s.wake.IsZero() || at.Before(s.wake)) {
		s.wake = at
	}
}

func (s *simulation) runFor(length time.Duration) {
	end := s.clock.Now().Add(length)
	for s.react(); ; {
		switch eventDue := len(s.agenda) > 0 && !s.agenda[0].at.After(end); {
		case eventDue && (s.wake.IsZero() || s.agenda[0].at.Before(s.wake)):
			next, before := s.agenda[0], len(s.history)
			s.clock.SetTime(next.at)
			s.agenda = s.agenda[1:]
			if next.do(); len(s.history) > before { // Whatever changes an object is logged.
				s.react()
			}
		case !s.wake.IsZero() && !s.wake.After(end):
			s.clock.SetTime(s.wake)
			s.react()
		default:
			s.clock.SetTime(end)
			return
		}
	}
}

// react lets the provider plan and act until it has nothing more to do at this moment.
func (s *simulation) react() {
	queued := sets.New[types.UID]()
	for range 200 {
		s.wake = time.Time{}
		s.deliver()
		s.last = s.planFor(s.currentBuffers(), true)
		s.wakeAt(s.last.plan.Recheck)
		// Only what Act would queue is looked at.
		changed := s.last.changedGroups(s.last.plan, s.acted)
		err := s.last.Act(s.t.Context(), s.last.plan)
		queued = queued.Union(changed)
		groups := slices.DeleteFunc(slices.Clone(s.last.Snapshot.Groups), func(g *nodegroup.Group) bool { return !queued.Has(g.UID) })
		for _, g := range groups {
			if !wrote(s.server.Actions()) { // The fake has no resource versions, by which a sync would see that its plan is old.
				err = errors.Join(err, s.syncGroup(s.t.Context(), g.UID))
			}
		}
		s.latest.Load().Enqueue(groups, queued.Has(noGroup), func(node string, _ time.Duration) {
			if !wrote(s.server.Actions()) {
				err = errors.Join(err, s.latest.Load().Sync(s.t.Context(), node))
			}
		})
		if !wrote(s.server.Actions()) {
			clear(queued)
		}
		for line := range strings.Lines(s.told()) {
			s.log("Headroom: %s", strings.TrimSpace(line))
		}
		if err != nil && !errors.Is(err, objects.ErrStale) {
			s.fail("%v", err)
		}
		if !wrote(s.server.Actions()) && !wrote(s.kube.Actions()) && (s.wake.IsZero() || s.wake.After(s.clock.Now())) {
			s.checkObservations()
			return
		}
	}
	s.fail("the provider does not come to rest")
}

// checkObservations fails if a group that was not observed again would look different now.
func (s *simulation) checkObservations() {
	kept := s.surveyed
	s.surveyed = nil
	s.ledger.Read(func(view fit.View) {
		fresh := s.Survey(s.t.Context(), view, s.currentBuffers()).Supply()
		was := kept.Supply()
		if fresh.Policy, was.Policy = (fit.Policy{}), (fit.Policy{}); !reflect.DeepEqual(was, fresh) {
			s.fail("the last survey has outdated groups:\n%+v\nThey are now:\n%+v", was, fresh)
		}
	})
	s.surveyed = kept
}

func (s *simulation) currentBuffers() (buffers []*providers.Buffer) {
	for _, b := range s.buffers {
		buffers = append(buffers, b.Buffer)
	}
	return buffers
}

func wrote(actions []k8stesting.Action) bool {
	return slices.ContainsFunc(actions, func(a k8stesting.Action) bool {
		return slices.Contains([]string{"create", "patch", "delete"}, a.GetVerb())
	})
}

// deliver brings the caches up to date, and has the MachineSets' controller answer a new size a moment later.
func (s *simulation) deliver() {
	for _, action := range s.kube.Actions() {
		if patch, ok := action.(k8stesting.PatchAction); ok {
			if node, err := s.Kube.CoreV1().Nodes().Get(s.t.Context(), patch.GetName(), metav1.GetOptions{}); err == nil {
				s.ledger.SetNode(node)
			}
		}
	}
	if wrote(s.server.Actions()) {
		s.refresh()
	}
	for _, o := range s.cached.Scalables {
		g := s.groups[slices.IndexFunc(s.groups, func(g *simGroup) bool { return g.name == o.Name })]
		if more := o.Replicas - g.replicas; more != 0 {
			if g.replicas = o.Replicas; more > 0 {
				s.checkPurchase(g, more)
			}
			s.after(s.between(0, 2*time.Second), func() { s.reconcile(g) })
		}
	}
	s.server.ClearActions()
	s.kube.ClearActions()
}

func (s *simulation) log(format string, args ...any) {
	var at time.Duration
	if s.world != nil {
		at = s.clock.Since(s.began)
	}
	s.history = append(s.history, fmt.Sprintf("%13s  ", at)+fmt.Sprintf(format, args...))
}

func (s *simulation) fail(format string, args ...any) {
	s.t.Helper()
	if testing.Verbose() {
		for _, o := range s.cached.Scalables {
			s.log("%s stores %s", o.Name, o.Stored.Annotations(o.Replicas))
		}
		s.t.Log("\n" + strings.Join(s.history, "\n"))
	}
	s.t.Fatalf("at %s, %s", s.clock.Since(s.began), fmt.Sprintf(format, args...))
}
