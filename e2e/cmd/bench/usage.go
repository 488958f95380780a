package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-operator/headroom/e2e/process"
)

// usage is a reading of a process from /proc.
type usage struct {
	at              time.Time
	cpu             time.Duration
	rssMiB, peakMiB float64
}

func readUsage(running *process.Process) (usage, error) {
	u, dir := usage{at: time.Now()}, "/proc/"+strconv.Itoa(running.PID())
	stat, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return u, fmt.Errorf("read the process's usage (this needs Linux): %w", err)
	}
	_, after, _ := strings.Cut(string(stat), ") ")
	for _, ticks := range strings.Fields(after)[11:13] { // User and system time, in hundredths of a second.
		n, _ := strconv.Atoi(ticks)
		u.cpu += time.Duration(n) * 10 * time.Millisecond
	}
	status, err := os.ReadFile(dir + "/status")
	for line := range strings.Lines(string(status)) {
		var kib float64
		if _, err := fmt.Sscanf(line, "VmRSS: %f", &kib); err == nil {
			u.rssMiB = kib / 1024
		} else if _, err := fmt.Sscanf(line, "VmHWM: %f", &kib); err == nil {
			u.peakMiB = kib / 1024
		}
	}
	return u, err
}

func (u usage) millicoresSince(before usage) float64 {
	return 1000 * (u.cpu - before.cpu).Seconds() / u.at.Sub(before.at).Seconds()
}

// requests counts the contender's calls since a time, other than watches and the lease's.
func (w *world) requests(since time.Time) (all, writes int, err error) {
	requests, err := w.OperatorRequests(since)
	for _, request := range requests {
		if request.Verb != "watch" && request.Object.Resource != "leases" {
			if all++; request.IsWrite() {
				writes++
			}
		}
	}
	return all, writes, err
}
