package forecast

import (
	"slices"
	"time"

	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// signing is how long one signature takes at a Slowness of 1. Signing is the fixed piece of work by which a processor's speed is measured.
const signing = 11 * time.Microsecond

// Slowness measures how many times slower this machine is, just now, than the one that the generator's costs are for. It takes a few milliseconds.
func Slowness() float64 {
	readings := make([]float64, 50)
	for i := range readings {
		readings[i] = readSlowness()
	}
	return undisturbed(readings)
}

// WatchSlowness reads the Slowness ten times a second, until stop is called and returns its mean.
// On a shared host a single reading says little, since a core's speed jumps with each of its neighbours.
func WatchSlowness() (stop func() float64) {
	mean := make(chan float64)
	go func() {
		tick := time.NewTicker(100 * time.Millisecond)
		defer tick.Stop()
		for readings := []float64{readSlowness()}; ; readings = append(readings, readSlowness()) {
			select {
			case <-tick.C:
			case <-mean:
				mean <- undisturbed(readings)
				return
			}
		}
	}()
	return func() float64 {
		mean <- 0
		return <-mean
	}
}

func readSlowness() float64 {
	const signatures = 10
	var signer presence.Ed25519
	key := signer.Key(wire.ID{})
	began := time.Now()
	for range signatures {
		signer.Sign(&key, key[:])
	}
	return float64(time.Since(began)) / float64(signatures*signing)
}

// undisturbed is the mean of the readings without their slowest quarter, in which the thread may have lost its core.
func undisturbed(readings []float64) (mean float64) {
	slices.Sort(readings)
	kept := readings[:len(readings)-len(readings)/4]
	for _, r := range kept {
		mean += r / float64(len(kept))
	}
	return mean
}
