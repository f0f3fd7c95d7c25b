package host

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/prometheus/procfs"
)

const ms = time.Millisecond

func TestOnlyOtherWorkOnAContendedMachineCrowds(t *testing.T) {
	for name, c := range map[string]struct {
		to   Times
		ours time.Duration
		want Crowding
	}{
		"our own load saturates it":     {Times{2, 2000 * ms, 0, 0, 1000 * ms}, 2000 * ms, Crowding{}},
		"and its packets do":            {Times{2, 1400 * ms, 600 * ms, 0, 1000 * ms}, 1400 * ms, Crowding{}},
		"our clocks are ahead":          {Times{2, 2000 * ms, 0, 0, 1000 * ms}, 2100 * ms, Crowding{}},
		"a little beside our own load":  {Times{2, 2000 * ms, 0, 0, 1000 * ms}, 1800 * ms, Crowding{Other: 0.2}},
		"a real share beside it":        {Times{2, 2000 * ms, 0, 0, 1000 * ms}, 1750 * ms, Crowding{0.25, true, true}},
		"a hog with room to spare":      {Times{2, 1200 * ms, 0, 800 * ms, 50 * ms}, 200 * ms, Crowding{Other: 1}},
		"a hog that we queue behind":    {Times{2, 1500 * ms, 0, 500 * ms, 400 * ms}, 500 * ms, Crowding{Other: 1, Pressed: true}},
		"hogs, and no pressure file":    {Times{2, 1900 * ms, 0, 100 * ms, 0}, 400 * ms, Crowding{Other: 1.5, Saturated: true}},
		"one core of sixteen":           {Times{16, 16000 * ms, 0, 0, 1000 * ms}, 15000 * ms, Crowding{Other: 1}},
		"our own quota on a large host": {Times{16, 6000 * ms, 0, 10000 * ms, 900 * ms}, 2000 * ms, Crowding{Other: 4}},
		"three seconds at once":         {Times{2, 6000 * ms, 0, 0, 0}, 1500 * ms, Crowding{Other: 1.5, Saturated: true}},
	} {
		if got, told := Between(Times{}, c.to, c.ours); !told || got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
	for name, to := range map[string]Times{"a moment": {Processors: 2, Work: 100 * ms}, "a kernel that counts nothing": {Processors: 2}} {
		if got, told := Between(Times{}, to, 0); told {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func procWith(t *testing.T, files map[string]string) procfs.FS {
	t.Helper()
	dir, tree := t.TempDir(), fstest.MapFS{}
	for path, text := range files {
		tree[path] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	proc, err := procfs.NewFS(dir)
	if err != nil {
		t.Fatal(err)
	}
	return proc
}

func TestTimesAreThoseOfOurProcessors(t *testing.T) {
	proc := procWith(t, map[string]string{
		"stat":         "cpu 200 20 30 900 50 6 7 8 0 0\ncpu0 100 20 30 400 50 6 7 8 0 0\ncpu1 100 0 0 500 0 0 0 0 0 0\n",
		"pressure/cpu": "some avg10=0.00 avg60=0.00 avg300=0.00 total=250000\n",
	})
	for want, processors := range map[Times][]int{
		{1, 1580 * ms, 130 * ms, 4500 * ms, 0}:        {0},
		{2, 2580 * ms, 130 * ms, 9500 * ms, 250 * ms}: {0, 1},
	} {
		if got, err := readTimes(proc, processors); err != nil || got != want {
			t.Errorf("%v: %+v, want %+v: %v", processors, got, want, err)
		}
	}
}

func TestAFamilyKeepsTheTimeOfThoseThatEnded(t *testing.T) {
	type process struct{ pid, parent, own, collected int }
	self, relay, partner, stranger := process{10, 1, 1, 0}, process{11, 10, 2, 0}, process{20, 10, 500, 0}, process{30, 1, 900, 0}
	var family Family
	for _, c := range []struct {
		name      string
		processes []process
		want      time.Duration
	}{
		{"the relay has a child", []process{self, relay, {12, 11, 4, 0}, partner, stranger}, 70 * ms},
		{"and a grandchild", []process{self, relay, {12, 11, 4, 0}, {13, 12, 8, 0}, partner, stranger}, 150 * ms},
		{"both have ended", []process{self, {11, 10, 2, 13}, partner, stranger}, 160 * ms},
		{"so has the relay", []process{{10, 1, 1, 16}, partner, stranger}, 170 * ms},
	} {
		files := map[string]string{}
		for _, p := range c.processes {
			files[fmt.Sprint(p.pid, "/stat")] = fmt.Sprintf("%d (p) S %d 0 0 0 0 0 0 0 0 0 %d 0 %d%s\n",
				p.pid, p.parent, p.own, p.collected, strings.Repeat(" 0", 36))
		}
		if got, err := family.cpu(procWith(t, files), self.pid, []int{relay.pid}); err != nil || got != c.want {
			t.Errorf("%s: %s, want %s: %v", c.name, got, c.want, err)
		}
	}
}
