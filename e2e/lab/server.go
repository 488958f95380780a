package lab

import (
	"context"
	"fmt"

	"github.com/headroom-operator/headroom/e2e/process"
	"github.com/headroom-operator/headroom/e2e/tools"
)

// A server is a tool that the lab runs, and can start again on the same ports.
type server struct {
	lab      *Lab
	command  process.Command
	readyURL string
	process  *process.Process
}

// serve starts a tool for the named cluster and waits for readyURL to answer.
func (l *Lab) serve(ctx context.Context, cluster, tool, readyURL string, args []string, env ...string) (*server, error) {
	path, err := tools.Path(ctx, tool, l.options.Logf)
	if err != nil {
		return nil, err
	}
	l.options.Logf("starting %s", tool)
	s := &server{
		lab:      l,
		command:  process.Command{Path: path, Args: args, Env: env, LogFile: l.path(fmt.Sprintf("%s-%s.log", cluster, tool))},
		readyURL: readyURL,
	}
	return s, s.start(ctx)
}

func (s *server) start(ctx context.Context) (err error) {
	if s.process, err = s.lab.Spawn(s.command); err != nil {
		return err
	}
	return s.process.WaitReady(ctx, s.lab.credentials.client, s.readyURL)
}
