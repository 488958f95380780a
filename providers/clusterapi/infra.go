package clusterapi

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/informer"
)

const (
	// infraPatience is how long purchases wait for a kind of template to be read.
	infraPatience = 5 * time.Second
	infraRetry    = 30 * time.Second
)

// infraTemplates watches each kind of infrastructure template, in each
// namespace, from when an empty group first needs it.
type infraTemplates struct {
	mu      sync.Mutex
	spawn   func(func(context.Context)) // Nil outside Run.
	watches map[infraKey]*infraWatch
	running sync.WaitGroup
}

type infraKey struct{ group, kind, namespace string }

type infraWatch struct {
	started   time.Time
	templates atomic.Pointer[informer.Informer[infraTemplate]]
	// failure is set when the watch has ended.
	failure atomic.Pointer[error]
}

func (t *infraTemplates) open(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watches = map[infraKey]*infraWatch{}
	t.spawn = func(run func(context.Context)) { t.running.Go(func() { run(ctx) }) }
}

func (t *infraTemplates) close() {
	t.mu.Lock()
	t.spawn = nil
	t.mu.Unlock()
	t.running.Wait()
}

// infraTemplate returns a group's template, or nil with the reason. It never blocks.
func (s *survey) infraTemplate(o *scalable) (*infraTemplate, error) {
	t, key := &s.infra, infraKey{o.infra.group, o.infra.kind, o.Namespace}
	t.mu.Lock()
	defer t.mu.Unlock()
	if o.infra.kind == "" || t.spawn == nil {
		return nil, nil // The group has none.
	}
	w := t.watches[key]
	if w == nil || w.failure.Load() != nil && s.now.Sub(w.started) >= infraRetry {
		w = &infraWatch{started: s.now}
		t.watches[key] = w
		p := s.provider
		t.spawn(func(ctx context.Context) {
			w.failure.Store(new(p.watchInfra(ctx, key, w)))
			p.replan()
		})
	}
	if failure := w.failure.Load(); failure != nil {
		if len(s.buffers) > 0 && !o.settings.describes() {
			s.recheckAt(w.started.Add(infraRetry))
		}
		return nil, *failure
	}
	if templates := w.templates.Load(); templates != nil && (templates.Synced() || templates.Err() != nil) {
		return templates.Get(o.Namespace, o.infra.name), templates.Err()
	}
	if deadline := w.started.Add(infraPatience); s.now.Before(deadline) {
		s.pending = true
		s.recheckAt(deadline)
	}
	return nil, fmt.Errorf("%s objects are still being read", o.infra.kind)
}

// watchInfra returns when the kind is not served, or may not be read.
func (p *provider) watchInfra(ctx context.Context, key infraKey, w *infraWatch) error {
	limited, cancel := context.WithTimeout(ctx, syncTimeout)
	found, err := discoverKinds(limited, p.config.Discovery, key.group, "", key.kind)
	cancel()
	if err != nil {
		return fmt.Errorf("discover %s: %w", key.group, err)
	}
	resource, ok := found[key.kind]
	if !ok {
		return fmt.Errorf("the server has no kind %s in %s", key.kind, key.group)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	templates := informer.New(resource.GroupResource().String(), p.config.Dynamic.Resource(resource).Namespace(key.namespace), readInfraTemplate)
	templates.OnChange(func(_, _ *infraTemplate) { p.replan() })
	templates.OnState(func() {
		if err := templates.Err(); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			stop(err)
		}
		p.replan()
	})
	w.templates.Store(templates)
	templates.Run(ctx, p.Metrics)
	return context.Cause(ctx)
}

// infraTemplate is what an infrastructure provider says of the machines of one template.
type infraTemplate struct {
	metav1.ObjectMeta
	capacity corev1.ResourceList
	arch, os string
}

func readInfraTemplate(u *unstructured.Unstructured) *infraTemplate {
	f := fields(u.Object)
	t := &infraTemplate{
		ObjectMeta: identityOf(u), capacity: corev1.ResourceList{},
		arch: f.text("status.nodeInfo.architecture"), os: f.text("status.nodeInfo.operatingSystem"),
	}
	capacity, _ := f.at("status.capacity").(map[string]any)
	for name, value := range capacity {
		text, _ := json.Marshal(value) // It came from JSON.
		if quantity, err := crds.Quantity(strings.Trim(string(text), `"`)).Parse(); err == nil {
			t.capacity[corev1.ResourceName(name)] = quantity
		}
	}
	return t
}
