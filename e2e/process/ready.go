package process

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const (
	readyTimeout  = 2 * time.Minute
	readyInterval = 50 * time.Millisecond
	probeTimeout  = 5 * time.Second
)

// WaitReady returns once url answers 200. If the process ends first, or takes
// too long, the error holds the end of its log.
func (p *Process) WaitReady(ctx context.Context, client *http.Client, url string) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for !answersOK(ctx, client, url) {
		select {
		case <-p.exited:
			return fmt.Errorf("%s ended before it was ready (%s):\n%s", p.name(), p.cmd.ProcessState, p.Tail(20))
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready at %s: %w\n%s", p.name(), url, ctx.Err(), p.Tail(20))
		case <-time.After(readyInterval):
		}
	}
	return nil
}

func answersOK(ctx context.Context, client *http.Client, url string) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
