package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"regexp"
	"strconv"

	"github.com/headroom-operator/headroom/e2e/repo"
)

var timePerPlan = regexp.MustCompile(`([\d.]+) ns/op`)

// worstPlan runs the planner's slowest Go benchmark in the source of each version.
func worstPlan(ctx context.Context, r *report) error {
	root, err := repo.Path(".")
	if err != nil {
		return err
	}
	for _, c := range headrooms() {
		log.Printf("%s plans", c.name)
		cmd := exec.CommandContext(ctx, "go", "test", "./providers/fit", "-vet=off", "-run=NONE", "-bench=^BenchmarkShortPlan$/^5000_nodes$", "-benchtime=2s")
		cmd.Dir = map[string]string{releaseName: releaseDir, headroomName: root}[c.name]
		output, err := cmd.CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		found := timePerPlan.FindSubmatch(output)
		if found == nil {
			return fmt.Errorf("%s ran no benchmark:\n%s", cmd, output)
		}
		nanoseconds, err := strconv.ParseFloat(string(found[1]), 64)
		if err != nil {
			return err
		}
		r.add(title("5000 nodes, 1000 buffers that want twice the room"), "One plan: ms", c.name, nanoseconds/1e6)
	}
	return nil
}
