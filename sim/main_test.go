package sim

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"wealdsim/sim/hub"
)

// TestMain lets the test binary stand in for the processes that tests and benchmarks start.
func TestMain(m *testing.M) {
	var err error
	switch args := append(os.Args[1:], ""); args[0] {
	case "hub":
		var cfg hub.Config
		flags := flag.NewFlagSet("hub", flag.ExitOnError)
		flags.StringVar(&cfg.Listen, "listen", "", "")
		flags.StringVar(&cfg.Profile, "hub-profile", "", "")
		flags.StringVar(&cfg.DataDir, "data-dir", "", "")
		flags.StringVar(&cfg.BackupListen, "backup-listen", "", "")
		flags.DurationVar(&cfg.SlowerFlush, "slower-flush", 0, "")
		flags.Bool("until-stdin-closes", false, "")
		_ = flags.Parse(args[1:])
		if broken, is := brokenProcesses[filepath.Base(os.Args[0])]; is {
			go broken.breakIt()
		}
		err = hub.Serve(context.Background(), cfg)
	case "generator":
		err = generatorProcess(args[1])
	case "worker":
		err = workerProcess()
	case "bare", "floor":
		err = readerProcess(args[0], args[1], args[2], args[3])
	default:
		goleak.VerifyTestMain(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
