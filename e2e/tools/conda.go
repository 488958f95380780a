package tools

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// A condaPackage is one version of a package on conda-forge.
type condaPackage struct {
	name, version string
}

func hasMicromamba() bool {
	_, err := exec.LookPath("micromamba")
	return err == nil
}

func (p condaPackage) install(ctx context.Context, program string, logf Logf) (string, error) {
	prefix, err := cached(ctx, "conda-"+p.name+"-"+p.version, logf, func(prefix string) error {
		cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge", p.name+"=="+p.version)
		return runWithProgress(cmd, fmt.Sprintf("installing %s %s from conda-forge", p.name, p.version), logf)
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(prefix, "bin", program), nil
}
