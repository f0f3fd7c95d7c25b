package sim

import (
	"wealdsim/results"
	"wealdsim/sim/internal/model/calibration"
)

// OpenCalibration reads a capacity search: one that is built in, such as wealdrelay-0.1.27, or else the one in that folder.
func OpenCalibration(nameOrDir string) (*results.Capacity, error) { return calibration.Open(nameOrDir) }
