package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-operator/headroom/crds"
)

const writeTimeout = 15 * time.Second

// errStale says that the group was not as the plan had it. A new plan has been asked for.
var errStale = apierrors.NewConflict(schema.GroupResource{Resource: "node group"}, "", errors.New("it has changed since the plan"))

// refusedError says that the server has understood a write and will not have it.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

type patchOp struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func annotationPath(key string) string {
	return "/metadata/annotations/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
}

// preconditions are all that a decision about the group rests on. Its resource
// version is not among them, since that changes with every status update.
func (k keys) preconditions(o *scalable) []patchOp {
	ops := []patchOp{{"test", "/metadata/uid", o.UID}, {"test", "/metadata/generation", o.Generation}, {"test", "/spec/replicas", o.replicas}}
	for _, key := range []string{crds.AnnotationAdded, crds.AnnotationState, k.min, k.max, annotationPaused} {
		op := patchOp{Op: "test", Path: annotationPath(key)} // Null tests for absence.
		if value, ok := o.Annotations[key]; ok {
			op.Value = value
		}
		ops = append(ops, op)
	}
	return ops
}

func (s *survey) client(kind, namespace string) dynamic.ResourceInterface {
	return s.config.Dynamic.Resource(s.served[kind]).Namespace(namespace)
}

// write sets a group's replicas and books in one patch, if the group is still as
// o has it. So a stale cache, a rival or a crash can neither buy twice nor lose count.
func (s *survey) write(ctx context.Context, o *scalable, replicas int64, b books) error {
	ops, stored := s.keys.preconditions(o), b.annotations(replicas)
	if replicas != o.replicas {
		ops = append(ops, patchOp{"replace", "/spec/replicas", replicas})
		// A survey taken while the write is in flight is as stale as one from before it.
		s.epoch.Add(1)
	}
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		if _, present := o.Annotations[key]; stored[key] != "" {
			ops = append(ops, patchOp{"add", annotationPath(key), stored[key]})
		} else if present {
			ops = append(ops, patchOp{Op: "remove", Path: annotationPath(key)})
		}
	}
	defer func() {
		if replicas != o.replicas {
			s.epoch.Add(1)
		}
		s.replan()
	}()

	limited, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	written, err := s.client(o.kind, o.Namespace).Patch(limited, o.Name, types.JSONPatchType, []byte(encode(ops)),
		metav1.PatchOptions{FieldManager: crds.FieldManager})
	if err != nil {
		return s.explainFailure(ctx, o, replicas, stored, fmt.Errorf("patch %s: %w", o.id(), err))
	}
	live := s.keys.readScalable(written)
	s.overlay(live)
	// Without the queue's back-off, the books would be written again at once, for ever.
	if replicas == o.replicas && !live.stores(stored) {
		return fmt.Errorf("patch %s: an admission webhook or policy changes Headroom's annotations: exempt %s*", o.id(), crds.Prefix)
	}
	return nil
}

// explainFailure reads the group again. The answer to a failed test is the same as
// to an invalid object, and a write whose reply was lost may have landed.
func (s *survey) explainFailure(ctx context.Context, o *scalable, replicas int64, stored map[string]string, cause error) error {
	s.remember(o.UID, func(m *memo) { m.unsure = true })
	live, err := s.reread(ctx, o)
	answered := apierrors.IsForbidden(cause) || apierrors.IsInvalid(cause) || apierrors.IsBadRequest(cause)
	switch {
	case err != nil && apierrors.IsForbidden(cause):
		s.remember(o.UID, func(m *memo) { m.unsure = false })
		return refusedError{cause}
	case err != nil:
		return errors.Join(cause, err)
	case live == nil:
		return errStale
	case !answered && live.replicas == replicas && live.Annotations[crds.AnnotationAdded] == stored[crds.AnnotationAdded] &&
		live.Annotations[crds.AnnotationState] == stored[crds.AnnotationState]:
		return nil
	case !s.keys.sameBasis(live, o):
		return errStale
	case answered:
		return refusedError{cause}
	default:
		return cause
	}
}

func (k keys) sameBasis(a, b *scalable) bool {
	return slices.Equal(k.preconditions(a), k.preconditions(b))
}

// reread gets the group from the server, or nil if it is gone.
func (s *survey) reread(ctx context.Context, o *scalable) (*scalable, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	raw, err := s.client(o.kind, o.Namespace).Get(ctx, o.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("read %s: %w", o.id(), err)
	}
	var live *scalable
	if err != nil {
		s.api.rediscover() // It may be the version that is gone.
	} else if raw.GetUID() == o.UID {
		live = s.keys.readScalable(raw)
		s.overlay(live)
	}
	s.remember(o.UID, func(m *memo) { m.unsure = false })
	return live, nil
}

func (p *provider) overlay(live *scalable) {
	p.remember(live.UID, func(m *memo) {
		if m.live == nil || newer(live, m.live) {
			m.live = live
		}
	})
}

// overtaken reports whether we know of a change to the group that the survey does not show.
func (s *survey) overtaken(g *group) (overtaken bool) {
	s.remember(g.UID, func(m *memo) { overtaken = !s.keys.sameBasis(m.newest(g.scalable), g.scalable) })
	return overtaken
}
