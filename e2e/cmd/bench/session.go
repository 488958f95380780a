package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/process"
)

const (
	// A contender has settled once it has sent no request for calmTime, and used less than calmMillicores.
	// That time is longer than Headroom's delay before it takes a marker off a node.
	calmTime       = 2500 * time.Millisecond
	calmMillicores = 50
	settleLimit    = 45 * time.Second
)

// A stock is the buffers that a contender finds when it starts.
type stock struct {
	count    int
	replicas int32
	requests string
}

func (w *world) ordinaryBuffers() stock { return stock{w.buffers, 5, "cpu=1,memory=1Gi"} }

// A session is one contender's process, on a world that was reset for it.
type session struct {
	*world
	contender
	process *process.Process
	url     string
	// source is nil unless the pods are synthetic.
	source *podSource
	// began is when the process was started, and served when the last buffer got its status.
	began, served time.Time
}

// measureEach gives each contender a session of its own.
func (w *world) measureEach(ctx context.Context, r *report, all []contender, what string, buffers stock, measure func(context.Context, *session) error) {
	for _, c := range all {
		if ctx.Err() != nil {
			return
		}
		log.Printf("%s %s", c.name, what)
		if err := (&session{world: w, contender: c}).run(ctx, buffers, measure); err != nil {
			r.fail(fmt.Errorf("%s %s: %w", c.name, what, err))
		}
	}
}

func (s *session) run(ctx context.Context, buffers stock, measure func(context.Context, *session) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := errors.Join(s.install(ctx, s.world), s.reset(ctx, buffers), s.variant.prepare(ctx, s.world)); err != nil {
		return err
	}
	kubeconfig := s.OperatorKubeconfig
	if s.syntheticPods {
		if s.source, err = newPodSource(s.world); err != nil {
			return err
		}
		defer s.source.close()
		kubeconfig = s.source.kubeconfig
	}
	await, err := s.watchStatuses(ctx)
	if err != nil {
		return err
	}
	s.began = time.Now()
	if s.process, s.url, err = s.start(ctx, s.world, kubeconfig); err != nil {
		return err
	}
	defer s.stop()
	if s.served, err = await(buffers.count); err != nil {
		return err
	}
	log.Printf("  every buffer has a status after %s", s.served.Sub(s.began).Round(100*time.Millisecond))
	return measure(ctx, s)
}

// stop lets Headroom release its lease, which the next one would have to wait for.
func (s *session) stop() {
	if s.polls {
		s.process.Kill()
		return
	}
	_ = s.process.Stop(2 * time.Second)
	_ = s.kube.CoordinationV1().Leases(lab.OperatorNamespace).DeleteCollection(context.Background(), deleteNow, everyObject)
}

// settle waits until the contender has finished what it was doing. One that stays busy is measured as it is.
func (s *session) settle(ctx context.Context) error {
	if s.polls {
		return pause(ctx, 2*calmTime)
	}
	const looks = 5
	var seen []usage
	for began := time.Now(); time.Since(began) < settleLimit; {
		now, err := readUsage(s.process)
		if err != nil {
			return err
		}
		if seen = append(seen, now); len(seen) > looks {
			before := seen[len(seen)-1-looks]
			if requests, _, err := s.requests(before.at); err != nil || requests == 0 && now.millicoresSince(before) < calmMillicores {
				return err
			}
		}
		if err := pause(ctx, calmTime/looks); err != nil {
			return err
		}
	}
	log.Printf("  %s is still busy after %s", s.name, settleLimit)
	return nil
}

// profile starts a CPU profile of today's Headroom, if -profile is set. The function that it returns waits for
// that, and adds a heap profile. It forces a collection, so call it after memory has been read.
func (s *session) profile(ctx context.Context, name string, length time.Duration) func() error {
	if *profile == "" || s.name != headroomName {
		return func() error { return nil }
	}
	save := func(kind, path string) error {
		content, err := lab.Get(ctx, s.url+"/debug/pprof/"+path)
		if err := errors.Join(err, os.MkdirAll(*profile, 0o755)); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(*profile, name+"."+kind+".pprof"), []byte(content), 0o644)
	}
	var cpu errgroup.Group
	cpu.Go(func() error { return save("cpu", fmt.Sprint("profile?seconds=", max(int(length.Seconds()), 1))) })
	return func() error { return errors.Join(cpu.Wait(), save("heap", "heap?gc=1")) }
}
