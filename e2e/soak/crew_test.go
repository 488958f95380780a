package soak

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/headroom-operator/headroom/e2e/lab"
)

const (
	// spareEvery is how often the lone operator lives long enough to finish giving back.
	spareEvery = 16
	// mostLife is the longest that it otherwise lives once it is ready.
	mostLife = 700 * time.Millisecond

	figureKills = "SIGKILLs"
)

// A crew is the operators of one version and the blows that they take. The lone one runs without
// an election, so that it is back at work soon after a kill; never beside the pair.
type crew struct {
	*storm
	random *rand.Rand
	lone   *replica
	pair   [2]*replica
}

// A replica is one operator through all its lives.
type replica struct {
	*lab.Operator
	storm   *storm
	options lab.OperatorOptions
	// figure is where its kills are counted.
	figure string
	// logStart is where this life begins in the log.
	logStart int64
}

// newCrew takes the path of a binary, or "" for today's.
func (s *storm) newCrew(binary, figure string, flags ...string) *crew {
	newReplica := func(more ...string) *replica {
		return &replica{storm: s, figure: figure, options: lab.OperatorOptions{Binary: binary, NoWait: true, Args: slices.Concat([]string{
			"--kubeconfig", s.workload.kubeconfig, "--cloud-config", s.management.kubeconfig, "--scale-down-delay=200ms",
			"--initial-node-group-backoff-duration=3s", "--max-node-group-backoff-duration=12s", "--profiling", "-v=1",
		}, flags, more)}}
	}
	elected := []string{"--leader-elect=true", "--leader-elect-lease-duration=2s", "--leader-elect-renew-deadline=1500ms", "--leader-elect-retry-period=200ms"}
	return &crew{
		storm: s, random: rand.New(rand.NewPCG(*seed, 100)),
		lone: newReplica(), pair: [2]*replica{newReplica(elected...), newReplica(elected...)},
	}
}

func (r *replica) start(ctx context.Context) {
	var err error
	r.storm.starts.Store(r, time.Now())
	if r.Operator == nil {
		r.Operator, err = r.storm.StartOperator(ctx, r.options)
	} else {
		r.logStart += int64(len(r.said()))
		err = r.Restart(ctx)
	}
	r.storm.must(err)
}

// said returns the log of this life.
func (r *replica) said() string {
	file, err := os.Open(r.LogFile())
	r.storm.must(err)
	defer file.Close()
	log, err := io.ReadAll(io.NewSectionReader(file, r.logStart, math.MaxInt64-r.logStart))
	r.storm.must(err)
	return string(log)
}

func (r *replica) awaitReady(ctx context.Context) {
	if err := r.WaitReady(ctx, http.DefaultClient, r.URL+"/readyz"); err != nil {
		r.storm.violated("the operator did not become ready: %w", err)
	}
}

// checkEnd allows one reason for an operator to end by itself.
func (r *replica) checkEnd() {
	if r.Exited() && !strings.Contains(r.said(), "lost the leader lease") {
		r.storm.violated("the operator crashed:\n%s", r.Tail(30))
	}
}

func (r *replica) kill() {
	if r.checkEnd(); !r.Exited() {
		r.storm.count(r.figure, 1)
	}
	r.Kill()
	r.storm.starts.Delete(r)
}

func (r *replica) signal(signal syscall.Signal) {
	r.storm.must(r.Signal(signal))
}

func (c *crew) killAlone(ctx context.Context, times int) {
	for ; times > 0 && ctx.Err() == nil; times-- {
		switch chance := c.random.IntN(10); {
		case times%spareEvery == 0: // Just after a decrement. On a slow machine, no random life would reach one.
			c.lone.start(ctx)
			c.lone.awaitReady(ctx)
			c.await(ctx, "an operator that is left alone must finish giving back", c.givesBack())
			c.outwaitOverdue(ctx)
		case chance < 2: // As it starts.
			c.lone.start(ctx)
			linger(ctx, c.random, 300*time.Millisecond)
		case chance < 5: // At work.
			c.lone.start(ctx)
			c.lone.awaitReady(ctx)
			linger(ctx, c.random, mostLife)
		default: // Between a write and its reply.
			toWorkload, toManagement := c.workload.TrapWrite(1+c.random.IntN(12)), c.management.TrapWrite(1+c.random.IntN(3))
			c.lone.start(ctx)
			c.lone.awaitReady(ctx)
			select {
			case <-toWorkload:
			case <-toManagement:
			case <-time.After(mostLife):
			}
			if closed(toWorkload) || closed(toManagement) {
				c.count(c.lone.figure+" between a write and its reply", 1)
			}
			if closed(toManagement) {
				c.count(c.lone.figure+" between a write to the management cluster and its reply", 1)
			}
			c.workload.TrapWrite(0)
			c.management.TrapWrite(0)
		}
		c.lone.kill()
	}
}

// restartAPIServer does so under an operator, which must recover by itself.
func (c *crew) restartAPIServer(ctx context.Context, cluster *lab.Cluster) {
	c.lone.start(ctx)
	c.lone.awaitReady(ctx)
	linger(ctx, c.random, 500*time.Millisecond)
	if err := cluster.RestartAPIServer(ctx); err != nil {
		c.violated("restart the API server: %w", err)
	}
	c.count("API server restarts", 1)
	c.lone.awaitReady(ctx)
	c.lone.kill()
}

// standBy keeps the lone operator running until done, but for the restarts that a pool waits for.
func (c *crew) standBy(ctx context.Context, done <-chan struct{}) {
	for c.lone.start(ctx); ; c.lone.start(ctx) {
		c.lone.awaitReady(ctx)
		select {
		case <-done:
			return
		case <-ctx.Done():
			return
		case <-c.restartWanted:
			c.lone.kill()
		}
	}
}

// unseatLeaders ends a term by a kill, by a stall past the lease and by a shutdown, in any order.
func (c *crew) unseatLeaders(ctx context.Context) {
	blows := []func(leader, standby *replica){
		func(leader, _ *replica) { leader.kill() },
		func(leader, standby *replica) {
			leader.signal(syscall.SIGSTOP)
			c.awaitLeader(ctx, standby)
			linger(ctx, c.random, 500*time.Millisecond)
			leader.signal(syscall.SIGCONT)
			c.await(ctx, "a stalled leader must give up", func(context.Context) error {
				if !leader.Exited() {
					return errors.New("it is still running")
				}
				return nil
			})
			leader.checkEnd()
			c.count("leaders stalled past their lease", 1)
		},
		func(leader, _ *replica) {
			if leader.Stop() != nil {
				leader.checkEnd()
			}
		},
	}
	for _, r := range c.pair {
		r.start(ctx)
	}
	for _, i := range c.random.Perm(len(blows)) {
		leader, standby := c.pair[0], c.pair[1]
		if c.awaitLeader(ctx, leader, standby) == standby {
			leader, standby = standby, leader
		}
		linger(ctx, c.random, time.Second)
		blows[i](leader, standby)
		leader.start(ctx)
		c.count("leader changes", 1)
	}
	c.awaitLeader(ctx, c.pair[:]...)
	linger(ctx, c.random, time.Second)
	for _, r := range c.pair {
		r.kill()
	}
}

// awaitLeader returns the one of them that leads. Like a kubelet, it restarts any that has ended.
func (c *crew) awaitLeader(ctx context.Context, candidates ...*replica) (leader *replica) {
	c.await(ctx, "elect a leader", func(ctx context.Context) error {
		for _, r := range candidates {
			if r.Exited() {
				r.checkEnd()
				r.start(ctx)
			} else if strings.Contains(r.said(), "msg=Leading") {
				leader = r
				return nil
			}
		}
		return errors.New("nobody leads")
	})
	return leader
}

// dismiss stops the operators, and reads all their logs for panics and data races.
func (c *crew) dismiss() {
	if _, runs := c.starts.Load(c.lone); runs {
		c.lone.checkEnd()
	}
	for _, r := range append(c.pair[:], c.lone) {
		if r.Operator == nil {
			continue
		}
		if err := r.Stop(); err != nil {
			c.violated("%w", err)
		}
		c.starts.Delete(r)
		r.logStart = 0
		log := r.said()
		for _, sign := range []string{"Contained a panic", "Stepping back from a contested buffer"} {
			if strings.Contains(log, sign) {
				c.violated("%s says %q", r.LogFile(), sign)
			}
		}
	}
}
