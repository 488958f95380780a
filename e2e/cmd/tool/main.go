// Command tool prints the path of each named tool, installing it if need be.
// Progress goes to standard error, so that a Makefile can capture the path.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/headroom-operator/headroom/e2e/tools"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: tool NAME...")
	}
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, name := range names {
		path, err := tools.Path(ctx, name, log.Printf)
		if err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}
