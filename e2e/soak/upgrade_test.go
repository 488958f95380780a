package soak

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/release"
	"github.com/headroom-operator/headroom/e2e/tools"
)

// A succession is today's crew, and the one that it takes over from.
type succession struct {
	*crew
	first *crew
}

// install applies the oldest release's manifests, and returns its binary. Without git history, today's stand in.
func (s *storm) install(ctx context.Context) (binary string) {
	checkout, err := tools.Checkout(ctx, release.Oldest(), s.t.Logf)
	if errors.Is(err, tools.ErrNoHistory) && !s.size.whole {
		s.t.Logf("the storm begins with today's operator, since %v", err)
		s.must(s.InstallHeadroom(ctx))
		return ""
	}
	s.must(err)
	s.must(s.InstallRelease(ctx, checkout))
	return filepath.Join(checkout, "bin", "headroom")
}

func (s *storm) newCrewAfter(release string) succession {
	return succession{
		crew:  s.newCrew("", figureKills, "--history-clock="+clockKey, fmt.Sprint("--max-hourly-cost=", totalCap)),
		first: s.newCrew(release, "SIGKILLs of the release"),
	}
}

// upgrade replaces the release at one of its kills, in the middle of whatever it was doing. The manifests follow later.
func (c succession) upgrade(ctx context.Context) {
	share := max(c.size.kills/10, 2)
	c.first.killAlone(ctx, min(share, 3*spareEvery))
	c.first.dismiss()
	close(c.upgraded)

	c.killAlone(ctx, share)
	c.lone.start(ctx)
	c.blind(ctx, blindings[0])
	c.awaitSignal(ctx, c.drainsAreDue)
	c.await(ctx, "without the right to evict, the operator must say so", func(context.Context) error { return tellsOfBlockedDrains(c.lone.said()) })
	c.await(ctx, "watch the drained pool", c.pool(drainedPool).watchHasCaughtUp)

	close(c.newRights)
	c.await(ctx, "apply today's manifests", func(ctx context.Context) error {
		if err := errors.Join(c.InstallHeadroom(ctx), c.AllowEvictions(ctx)); err != nil {
			return err
		}
		// The release's base gave more rights there than today's manifests do.
		return unless(apierrors.IsNotFound, c.Management.Kube.RbacV1().ClusterRoleBindings().Delete(ctx, "headroom", metav1.DeleteOptions{}))
	})
	c.lone.kill()
}

func tellsOfBlockedDrains(log string) error {
	if !strings.Contains(log, "reason="+crds.EventDrainBlocked) {
		return fmt.Errorf("its log has no %s", crds.EventDrainBlocked)
	}
	return nil
}
