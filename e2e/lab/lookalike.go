package lab

import (
	"context"
	"errors"

	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

var errNoCloud = errors.New("machines need a lab with the ClusterAPI option")

// InstallLookAlike serves a look-alike machine API on the management cluster
// and runs stand-in controllers for it. Call GrantAPIGroup to let Headroom use it.
func (l *Lab) InstallLookAlike(ctx context.Context, api sim.LookAlike) error {
	if l.cloud == nil {
		return errNoCloud
	}
	objects := api.CRDs()
	if !api.Fork {
		objects = append(objects, newObject(api.WithKind("Cluster"), MachineNamespace, ClusterName, fields{"spec": fields{}}))
	}
	if err := l.Management.Apply(ctx, objects...); err != nil {
		return err
	}
	// Two stand-ins for one API would each create the missing machines.
	if _, running := l.standIns.LoadOrStore(api.GroupVersion, true); !running {
		l.background(func(ctx context.Context) { sim.RunStandIn(ctx, api, l.Management.Dynamic, l.Kube, l.simLog) })
	}
	return nil
}
