package suite

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/proxy"
)

// startInterruptible runs an operator whose requests the test can stop.
func startInterruptible(f *Fixture, args ...string) *proxy.Proxy {
	f.T.Helper()
	p, kubeconfig := f.proxyFor(f.OperatorKubeconfig)
	f.StartOperator(append(args, "--kubeconfig", kubeconfig)...)
	return p
}

// patchOf matches the patches of a group, or of its machines or nodes, whose names start with the group's.
func patchOf(resource string, group *Group, body func(string) bool) func(proxy.Request) bool {
	return func(r proxy.Request) bool {
		return r.Method == http.MethodPatch && strings.Contains(r.Path, "/"+resource+"/"+group.Spec.Name) && body(r.Body)
	}
}

func containing(text string) func(string) bool {
	return func(body string) bool { return strings.Contains(body, text) }
}

func setsReplicas(body string) bool {
	var ops []struct{ Op, Path string }
	return json.Unmarshal([]byte(body), &ops) == nil && slices.Contains(ops, struct{ Op, Path string }{"replace", "/spec/replicas"})
}

func TestAGiveBackSurvivesAKillInEachOfItsStates(t *testing.T) {
	f := Exclusive(t)
	requests := startInterruptible(f, "--scale-down-delay=0s")
	// Each state lasts because the write that would end it is refused.
	states := []struct {
		name, resource string
		next           func(body string) bool
		paid           bool
	}{
		{"listed", "nodes", containing(crds.TaintLeaving), false},
		{"tainted", "machines", containing("delete-machine"), false},
		{"marked", "machinedeployments", setsReplicas, false},
		{"paid", "machines", containing(`headroom":null`), true},
		{"released", "machinedeployments", func(body string) bool { return strings.Contains(body, "paid") && !setsReplicas(body) }, true},
	}
	type trial struct {
		group             *Group
		buffer            *Buffer
		rule              *proxy.Rule
		paid, wantedAgain bool
	}
	var trials []*trial
	for _, state := range states {
		for _, wantedAgain := range []bool{false, true} {
			part := f.Apart()
			group := part.Group(lab.GroupSpec{Name: state.name, Max: 10, Machine: Machine(fourCPUs)})
			trials = append(trials, &trial{group: group, buffer: part.BufferOf("web", 4, part.Shape("cpu=1")), paid: state.paid, wantedAgain: wantedAgain})
		}
	}
	for i, trial := range trials {
		trial.buffer.AwaitAvailable()
		trial.rule = requests.Refuse(patchOf(states[i/2].resource, trial.group, states[i/2].next))
		trial.buffer.Update(Replicas(0))
	}
	for _, trial := range trials {
		awaitStopped(f, trial.rule)
	}

	f.Operator.Kill()
	for _, trial := range trials {
		if trial.wantedAgain {
			trial.buffer.Update(Replicas(4))
		}
	}
	f.StartOperator("--scale-down-delay=0s")

	for _, trial := range trials {
		if !trial.wantedAgain {
			trial.group.AwaitAtRest(0, 0)
			trial.group.WantSizes(0, 1, 0)
			continue
		}
		trial.buffer.AwaitAvailable()
		trial.group.AwaitAtRest(1, 1)
		if trial.paid {
			trial.group.WantSizes(0, 1, 0, 1)
		} else {
			trial.group.WantSizes(0, 1)
		}
	}
}

func TestAPodThatLandsDuringAGiveBackKeepsItsNode(t *testing.T) {
	f := Exclusive(t)
	requests := startInterruptible(f, "--scale-down-delay=0s")
	type trial struct {
		*Fixture
		group  *Group
		buffer *Buffer
	}
	prepare := func() trial {
		part := f.Apart()
		return trial{part, part.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)}), part.BufferOf("web", 4, part.Shape("cpu=1"))}
	}
	early, late := prepare(), prepare()

	early.buffer.AwaitAvailable()
	mark := requests.Hold(patchOf("machines", early.group, containing("delete-machine")))
	early.buffer.Update(Replicas(0))
	awaitStopped(f, mark)
	earlyPod := early.PodOn(early.group.AwaitNodes(1)[0].Name, "cpu=1")
	mark.Lift()
	early.group.AwaitAtRest(1, 1)

	// This pod comes after the last check, when the decrement is on its way.
	late.buffer.AwaitAvailable()
	decrement := requests.Hold(patchOf("machinedeployments", late.group, setsReplicas))
	late.buffer.Update(Replicas(0))
	awaitStopped(f, decrement)
	latePod := late.PodOn(late.group.AwaitNodes(1)[0].Name, "cpu=1")
	decrement.Lift()
	f.WantMentions(late.group.AwaitEvent(crds.EventDrainHeld).Message, crds.AnnotationDrainHook)
	f.OutwaitGiveBack()
	f.WantUndisturbed(earlyPod, latePod)
	early.group.WantSizes(0, 1)
	late.group.AwaitNodes(1)

	f.Check(f.Kube.CoreV1().Pods(late.Namespace).Delete(t.Context(), latePod.Name, metav1.DeleteOptions{}))
	late.group.AwaitAtRest(0, 0)
}
