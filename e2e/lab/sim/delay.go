package sim

import (
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// A Delay is how long a step in a machine's life takes. The zero value is no time.
type Delay struct {
	Duration metav1.Duration `json:"duration"`
	// Held makes each machine also wait for Cloud.Release.
	Held bool `json:"held,omitempty"`
}

// After returns a delay of a fixed time.
func After(d time.Duration) Delay { return Delay{Duration: metav1.Duration{Duration: d}} }

// Held returns a delay that lasts until the test ends it.
func Held() Delay { return Delay{Held: true} }

// A Step is a part of a machine's life that can be delayed.
type Step string

// The steps, named after the fields of Machine that delay them.
const (
	Boot    Step = "boot"
	Startup Step = "startup"
)

type groupStep struct {
	group cache.ObjectName
	step  Step
}

// A passage is one machine's progress through one step.
type passage struct {
	began    time.Time
	released bool
}

// delays tracks which machines may go on. It keeps its own start times because
// the API's timestamps are only good to the second.
type delays struct {
	mu       sync.Mutex
	permits  map[groupStep]int
	paused   map[cache.ObjectName]bool // by group
	passages map[cache.ObjectName]map[Step]*passage
}

func newDelays() *delays {
	return &delays{permits: map[groupStep]int{}, paused: map[cache.ObjectName]bool{}, passages: map[cache.ObjectName]map[Step]*passage{}}
}

// pass reports whether the machine may go on. If not, and time is all that it
// is waiting for, remaining is positive.
func (d *delays) pass(machine cache.ObjectName, at groupStep, delay Delay) (passed bool, remaining time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.paused[at.group] {
		return false, 0
	}
	if d.passages[machine] == nil {
		d.passages[machine] = map[Step]*passage{}
	}
	p := d.passages[machine][at.step]
	if p == nil {
		p = &passage{began: time.Now(), released: !delay.Held}
		d.passages[machine][at.step] = p
	}
	if !p.released {
		if d.permits[at] == 0 {
			return false, 0
		}
		d.permits[at]--
		p.released = true
	}
	remaining = delay.Duration.Duration - time.Since(p.began)
	return remaining <= 0, remaining
}

func (d *delays) permit(at groupStep, machines int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.permits[at] += machines
}

func (d *delays) pause(group cache.ObjectName, paused bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.paused[group] = paused
}

func (d *delays) forget(machine cache.ObjectName) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.passages, machine)
}
