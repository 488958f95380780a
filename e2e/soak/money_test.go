package soak

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

const (
	usualPrice = 0.25
	// All other machines together cost less than half a dear one, so the operator's cap limits only the dear pool.
	dearPrice    = 1000
	dearMachines = 3
	totalCap     = dearMachines*dearPrice + dearPrice/2
	// cappedMachines is what a buffer's own cap pays for.
	cappedMachines = 2
)

func withCap(buffer *crds.CapacityBuffer) {
	metav1.SetMetaDataAnnotation(&buffer.ObjectMeta, crds.AnnotationMaxHourlyCost, fmt.Sprint((cappedMachines+0.5)*usualPrice))
}

// overspend mixes random demand with more than the operator's cap pays for.
func (p *pool) overspend(ctx context.Context, pass int) {
	if pass%4 == 0 {
		p.exceedCap(ctx)
	} else {
		p.churn(ctx, pass)
	}
}

// overask takes a buffer past its own cap, and back.
func (p *pool) overask(ctx context.Context, _ int) {
	p.exceedCap(ctx)
	p.wishForOnly(ctx, 1+p.random.IntN(p.capacity()))
	p.awaitRight(ctx)
}

func (p *pool) exceedCap(ctx context.Context) {
	p.wishForOnly(ctx, p.capacity()+1+p.random.IntN(2*perNode))
	p.awaitRight(ctx)
	p.await(ctx, "the buffer of "+p.name+" must name the cap", p.says(metav1.ConditionFalse, crds.ReasonBudgetReached))
	p.count("caps reached", 1)
}

// checkBill compares what the operator reports with the machines that there are. The demand must stand still.
func (s *storm) checkBill(ctx context.Context, r *replica) {
	s.await(ctx, "the reported cost must add up to the bill", func(ctx context.Context) error {
		bill := map[string]float64{}
		for _, p := range s.pools {
			for _, group := range p.groups {
				machines, err := group.Machines(ctx)
				if err != nil {
					return err
				}
				price, err := strconv.ParseFloat(group.Spec.Annotations[crds.AnnotationHourlyPrice], 64)
				if err != nil {
					return err
				}
				bill[group.Spec.Name] = price * float64(len(machines)-group.Spec.Replicas)
			}
		}
		metrics, err := lab.Get(ctx, r.URL+"/metrics")
		if err != nil {
			return err
		}
		return addsUp(metrics, bill)
	})
}

var costSeries = regexp.MustCompile(`(?m)^headroom_machines_hourly_cost\{node_group="[^"]*/([^"]+)",part="\w+"\} (.+)$`)

func addsUp(metrics string, bill map[string]float64) error {
	reported := map[string]float64{}
	for _, series := range costSeries.FindAllStringSubmatch(metrics, -1) {
		part, err := strconv.ParseFloat(series[2], 64)
		if err != nil || part < -1e-6 {
			return fmt.Errorf("%s is no cost", series[0])
		}
		reported[series[1]] += part
	}
	for group, cost := range bill {
		if !(math.Abs(reported[group]-cost) < 1e-6) {
			return fmt.Errorf("the machines that were added to %s cost %v, and Headroom reports %v", group, cost, reported[group])
		}
	}
	return nil
}
