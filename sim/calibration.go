package sim

import (
	"embed"
	"encoding/json"

	"wealdsim/results"
)

//go:embed calibrations
var calibrations embed.FS

// OpenCalibration reads a capacity search: one that is built in, such as wealdrelay-0.1.27, or else the one in that folder.
func OpenCalibration(nameOrDir string) (*results.Capacity, error) {
	if stored, err := calibrations.ReadFile("calibrations/" + nameOrDir + ".json"); err == nil {
		var c results.Capacity
		return &c, json.Unmarshal(stored, &c)
	}
	return results.OpenCapacity(nameOrDir)
}
