package observability

import (
	"context"
	"fmt"
	"runtime/debug"
)

// Contain runs work and turns a panic into an error, logged with its stack and
// counted, so that one object cannot take the process down.
func (m *Metrics) Contain(ctx context.Context, where string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("contained a panic in %s: %v", where, cause)
			m.panics.Add(ctx, 1, with("queue", where))
			Log(ctx).Error(err, "Contained a panic", "stack", string(debug.Stack()))
		}
	}()
	return work()
}
