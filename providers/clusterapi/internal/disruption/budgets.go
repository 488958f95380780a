// Package disruption knows what the cluster allows Headroom to evict: what its PodDisruptionBudgets
// leave, and whether Headroom has the right to evict at all. It makes no request until it is asked.
package disruption

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
	"github.com/headroom-operator/headroom/providers/informer"
)

// Budgets checks pods against the PodDisruptionBudgets.
type Budgets struct {
	env   providers.Env
	cache *informer.Informer[budget]
	in    func(namespace string) []*budget
	// needed is closed by the first check.
	needed chan struct{}
	need   sync.Once
}

// budget is the little that is kept of a PodDisruptionBudget.
type budget struct {
	metav1.ObjectMeta
	selector labels.Selector
	allows   int32
}

func slim(pdb *policyv1.PodDisruptionBudget) *budget {
	b := &budget{ObjectMeta: metav1.ObjectMeta{Namespace: pdb.Namespace, Name: pdb.Name, ResourceVersion: pdb.ResourceVersion}, selector: labels.Nothing()}
	if selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector); err == nil {
		b.selector = selector // The API server takes one that cannot be read to match nothing.
	}
	if pdb.Status.ObservedGeneration >= pdb.Generation {
		b.allows = pdb.Status.DisruptionsAllowed
	}
	return b
}

// NewBudgets returns budgets that ask for a new plan whenever they change.
func NewBudgets(env providers.Env) *Budgets {
	b := &Budgets{env: env, needed: make(chan struct{})}
	b.cache = informer.New("poddisruptionbudgets.policy", env.Kube.PolicyV1().PodDisruptionBudgets(""), slim)
	b.in = b.cache.Index("namespace", (*budget).GetNamespace)
	replan := func() { env.Replan(context.Background(), 0) }
	b.cache.OnChange(func(before, after *budget) {
		// A budget's status changes with the readiness of each of its pods.
		if before == nil || after == nil || before.allows != after.allows || !reflect.DeepEqual(before.selector, after.selector) {
			replan()
		}
	})
	b.cache.OnState(replan)
	return b
}

// Run keeps the cache from the first check until ctx ends.
func (b *Budgets) Run(ctx context.Context) {
	select {
	case <-b.needed:
		b.cache.Run(ctx, b.env.Metrics)
	case <-ctx.Done():
	}
}

// Check says why the cached budgets do not allow all of the pods to be evicted at once, or returns "".
// It does not block. filling says that the cache has yet to answer.
func (b *Budgets) Check(pods []*fit.Pod) (why string, filling bool) {
	b.need.Do(func() { close(b.needed) })
	if err := b.cache.Err(); err != nil {
		return "the PodDisruptionBudgets cannot be read: " + err.Error(), false
	}
	if !b.cache.Synced() {
		return "the PodDisruptionBudgets have yet to be read", true
	}
	return check(pods, b.in), false
}

// CheckLive is Check, but asks the API server.
func (b *Budgets) CheckLive(ctx context.Context, pods []*fit.Pod) (why string, err error) {
	live := map[string][]*budget{}
	for _, pod := range pods {
		namespace := pod.Shape.Namespace
		if _, read := live[namespace]; read {
			continue
		}
		list, err := b.env.Kube.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return "", fmt.Errorf("list the PodDisruptionBudgets in %s: %w", namespace, err)
		}
		live[namespace] = nil
		for i := range list.Items {
			live[namespace] = append(live[namespace], slim(&list.Items[i]))
		}
	}
	return check(pods, func(namespace string) []*budget { return live[namespace] }), nil
}

func check(pods []*fit.Pod, in func(namespace string) []*budget) string {
	var covering []*budget
	count := map[string]int32{}
	for _, pod := range pods {
		var found []*budget
		for _, b := range in(pod.Shape.Namespace) {
			if b.selector.Matches(pod.Shape.Labels) {
				found = append(found, b)
			}
		}
		switch name := pod.Shape.Namespace + "/" + pod.Name; {
		case len(found) > 1:
			return "the pod " + name + " is under several PodDisruptionBudgets, so the API server would refuse to evict it"
		case len(found) == 1:
			covering = append(covering, found[0])
			count[found[0].id()]++
		case pod.NeedsBudget():
			return "the pod " + name + " is a system pod without a PodDisruptionBudget"
		}
	}
	for _, b := range covering {
		if count[b.id()] > b.allows {
			return fmt.Sprintf("the PodDisruptionBudget %s allows %d of the %d evictions that it would take", b.id(), b.allows, count[b.id()])
		}
	}
	return ""
}

func (b *budget) id() string { return b.Namespace + "/" + b.Name }
