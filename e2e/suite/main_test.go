package suite

import (
	"os"
	"testing"
)

// fourCPUs is the machine of most tests.
const fourCPUs = "cpu=4,memory=16Gi"

func TestMain(m *testing.M) { os.Exit(Main(m)) }
