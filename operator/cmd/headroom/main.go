// Command headroom keeps spare room in a Kubernetes cluster, as its CapacityBuffers ask.
package main

import (
	"os"

	"github.com/headroom-operator/headroom/operator/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
