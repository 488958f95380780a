package process

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gofrs/flock"
)

// The range lies below the kernel's ephemeral ports, so that no outgoing
// connection can take a port while its server is starting or restarting.
const firstPort, portCount = 20000, 10000

// A Port is a TCP port on the loopback interface.
type Port int

// String returns the port number.
func (p Port) String() string { return strconv.Itoa(int(p)) }

// Address returns the port in host:port form.
func (p Port) Address() string { return "127.0.0.1:" + p.String() }

// Ports reserves ports against other labs, in this process or any other, by
// holding a file lock for each. The zero value is ready for use.
type Ports struct {
	mu    sync.Mutex
	locks []*flock.Flock
}

// Reserve sets each of its arguments to a free port.
func (p *Ports) Reserve(ctx context.Context, ports ...*Port) error {
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("headroom-ports-%d", os.Getuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, port := range ports {
		var err error
		if *port, err = p.reserveOne(ctx, dir); err != nil {
			return err
		}
	}
	return nil
}

func (p *Ports) reserveOne(ctx context.Context, dir string) (Port, error) {
	for _, offset := range rand.Perm(portCount) {
		port := Port(firstPort + offset)
		lock := flock.New(filepath.Join(dir, port.String()))
		locked, err := lock.TryLock()
		if err != nil {
			return 0, fmt.Errorf("reserve a port: %w", err)
		}
		if !locked || !free(ctx, port) {
			lock.Close()
			continue
		}
		p.mu.Lock()
		p.locks = append(p.locks, lock)
		p.mu.Unlock()
		return port, nil
	}
	return 0, errors.New("no loopback port is free")
}

func free(ctx context.Context, port Port) bool {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", port.Address())
	return err == nil && listener.Close() == nil
}

// Release gives up every reservation.
func (p *Ports) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, lock := range p.locks {
		lock.Close()
	}
	p.locks = nil
}
