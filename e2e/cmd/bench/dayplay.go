package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// The cluster is at rest once no Machine has come or gone for restTime, which must happen within restTimeout.
const (
	restTime    = 3 * scaleDownDelay
	restTimeout = 3 * time.Minute
)

const (
	machineHoursRow = "Machine-hours"
	ofLeastRow      = "Machine-hours: percent of the least"
	atRestRow       = "Nodes at rest"
)

// playDay plays the same day to each contender, on a new lab.
func playDay(ctx context.Context, r *report) error {
	d := newDay(*seed)
	r.add(d, machineHoursRow, floorName, inHours(d.leastMachineTime()))
	r.add(d, ofLeastRow, floorName, 100)
	r.add(d, atRestRow, floorName, float64(d.leastMachines(dayLength)))
	for _, c := range contenders() {
		if c.startForDay == nil {
			continue
		}
		log.Printf("%s: %s", d, c.name)
		l, err := lab.Start(ctx, lab.Full())
		if err != nil {
			return err
		}
		if err := d.playTo(ctx, &dayCluster{l, map[workload]int{}}, c, r); err != nil {
			l.Stop()
			return fmt.Errorf("%w (the logs are in %s)", err, l.Dir)
		}
		l.Close()
	}
	return nil
}

func (d *day) playTo(ctx context.Context, cluster *dayCluster, c contender, r *report) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := cluster.prepare(ctx, d); err != nil {
		return err
	}
	running, err := c.startForDay(ctx, cluster.Lab)
	if err != nil {
		return err
	}
	if err := cluster.awaitServed(ctx); err != nil {
		return err
	}
	m, err := startMeter(ctx, cluster.Lab)
	if err != nil {
		return err
	}

	start := m.read()
	if err := d.play(ctx, cluster, m); err != nil {
		return err
	}
	end := m.read()
	rest, err := awaitRest(ctx, m)
	if running.Exited() {
		err = errors.Join(err, fmt.Errorf("%s has exited:\n%s", c.name, running.Tail(20)))
	}
	if err != nil {
		return err
	}

	machineTime := end.machineTime - start.machineTime
	r.add(d, machineHoursRow, c.name, inHours(machineTime))
	r.add(d, ofLeastRow, c.name, 100*machineTime.Seconds()/d.leastMachineTime().Seconds())
	r.add(d, atRestRow, c.name, float64(rest.nodes))
	r.add(d, "Pods that waited for a machine", c.name, float64(rest.waited))
	r.add(d, "Their waits together: seconds", c.name, rest.waitTime.Seconds())
	r.add(d, "Evictions", c.name, float64(rest.evicted))
	r.add(d, "The buffer is whole: percent of the day", c.name, 100*(end.wholeTime-start.wholeTime).Seconds()/dayLength.Seconds())
	return nil
}

// play makes each change at its time, however the contender is doing, and returns at the end of the day.
func (d *day) play(ctx context.Context, cluster *dayCluster, m *meter) error {
	began := time.Now()
	until := func(at time.Duration) error { return pause(ctx, time.Until(began.Add(at))) }
	changes := d.changes
	for at := hour; at <= dayLength; at += hour {
		for ; len(changes) > 0 && changes[0].at < at; changes = changes[1:] {
			if next := changes[0]; next.at > 0 {
				if err := errors.Join(until(next.at), cluster.apply(ctx, next)); err != nil {
					return err
				}
			}
		}
		if err := until(at); err != nil {
			return err
		}
		now := m.read()
		log.Printf("  %02d:00  %2d machines, least %2d; so far %d waited, %d evicted", at/hour, now.machines, d.leastMachines(at), now.waited, now.evicted)
	}
	return nil
}

func awaitRest(ctx context.Context, m *meter) (rest reading, err error) {
	ctx, cancel := context.WithTimeout(ctx, restTimeout)
	defer cancel()
	ended := time.Now()
	err = lab.Await(ctx, func(context.Context) error {
		if rest = m.read(); min(time.Since(ended), time.Since(rest.resized)) < restTime {
			return fmt.Errorf("the cluster does not come to rest: it has %d machines now", rest.machines)
		}
		return nil
	})
	return rest, err
}

func inHours(d time.Duration) float64 { return d.Seconds() / hour.Seconds() }
