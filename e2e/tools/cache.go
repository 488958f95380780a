package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// cached returns the cache directory named key, calling fill first unless an
// earlier call completed it. A marker records completion because a conda
// prefix cannot be built elsewhere and renamed into place.
func cached(ctx context.Context, key string, logf Logf, fill func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "headroom", "tools", key)
	marker := filepath.Join(dir, ".complete")
	if exists(marker) {
		return dir, nil
	}

	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	defer lock.Close()
	if locked, _ := lock.TryLock(); !locked {
		logf("waiting for another process to install %s", key)
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return "", fmt.Errorf("lock %s: %w", lock.Path(), err)
		}
	}
	if exists(marker) {
		return dir, nil
	}

	// An interrupted install may have left half of its files.
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
