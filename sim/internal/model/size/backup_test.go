package size

import (
	"math"
	"strings"
	"testing"
)

func TestABackupHasItsRoomAndItsTimes(t *testing.T) {
	// The sizes are those that were measured for this history: 239 MB with pg_dump, and 426 MB with the relay's own command.
	small := sized(t, builtIn(t), usual, "{age: 1s, population: {devices: 4, workspace_size: 4, history: 100000}, writers: {size: 2KiB, rate: 1/day}}").Backup
	if math.Abs(small.Dump/239e6-1) > 0.02 || math.Abs(small.Tarball/426e6-1) > 0.02 {
		t.Errorf("got %+v", small)
	}
	team := sized(t, builtIn(t), usual, "team")
	if b := team.Backup; b.Month == nil || *b.Month != 1 || b.Tarball < team.Files || *b.Takes < *b.Restore || !strings.Contains(said(team), "do not rely on them from month 1") {
		t.Errorf("got %+v, in %s", b, said(team))
	}
	if room := team.fleet.disk() - systemDisk; room*(1-float64(usual.Headroom)) < team.Database[1]+team.Files+team.Backup.Dump {
		t.Errorf("%.0f bytes of disk have no room for %+v", room, team.Backup)
	}
	roomy := usual
	roomy.Memory = 1 << 40
	if b := sized(t, builtIn(t), roomy, "team").Backup; b.Month == nil || *b.Month < 2 || *b.Month > 12 {
		t.Errorf("with memory to spare, the time-out should end the relay's own commands within the year: %+v", b)
	}
}
