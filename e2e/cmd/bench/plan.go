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

// worstPlan runs the planner's slowest Go benchmark in the source of each version. Every plan of the release is a whole one.
func worstPlan(ctx context.Context, r *report) error {
	root, err := repo.Path(".")
	if err != nil {
		return err
	}
	for _, c := range headrooms() {
		log.Printf("%s plans", c.name)
		for _, kind := range []struct{ measure, name string }{{"The plan after one pod: ms", "partial"}, {"A whole plan: ms", "whole"}} {
			dir, benchmark := root, "^BenchmarkPlan$/^short$/^5000_nodes$/^"+kind.name+"$"
			if c.name == releaseName {
				dir, benchmark = releaseDir, "^BenchmarkShortPlan$/^5000_nodes$"
			}
			nanoseconds, err := timePlan(ctx, dir, benchmark)
			if err != nil {
				return err
			}
			r.add(title("5000 nodes, 1000 buffers that want twice the room"), kind.measure, c.name, nanoseconds/1e6)
		}
	}
	return nil
}

func timePlan(ctx context.Context, dir, benchmark string) (nanoseconds float64, err error) {
	cmd := exec.CommandContext(ctx, "go", "test", "./providers/fit", "-vet=off", "-run=NONE", "-bench="+benchmark, "-benchtime=2s")
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	found := timePerPlan.FindSubmatch(output)
	if found == nil {
		return 0, fmt.Errorf("%s ran no benchmark:\n%s", cmd, output)
	}
	return strconv.ParseFloat(string(found[1]), 64)
}
