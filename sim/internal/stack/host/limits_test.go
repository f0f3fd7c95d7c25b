package host

import (
	"testing"
	"testing/fstest"
	"time"
)

func TestAProcessHasTheLimitsThatItDoesNotShareWithThisOne(t *testing.T) {
	root := fstest.MapFS{}
	for path, text := range map[string]string{
		"proc/self/cgroup": "0::/box/generator\n", "sys/fs/cgroup/box/memory.max": "4096\n",
		"proc/1/cgroup": "0::/box/generator\n",
		"proc/2/cgroup": "0::/box/pod/relay\n", "sys/fs/cgroup/box/pod/relay/memory.max": "1024\n",
		"sys/fs/cgroup/box/pod/cpu.max": "2000 100000\n", "sys/fs/cgroup/box/pod/cpu.stat": "nr_periods 40\nnr_throttled 30\n",
		"proc/3/cgroup": "1:cpu:/relay\n4:memory:/relay\n", "sys/fs/cgroup/memory/relay/memory.limit_in_bytes": "9223372036854771712\n",
		"sys/fs/cgroup/cpu/relay/cpu.cfs_quota_us": "25000\n", "sys/fs/cgroup/cpu/relay/cpu.cfs_period_us": "50000\n",
		"sys/fs/cgroup/cpu/relay/cpu.stat": "nr_throttled 20\n",
	} {
		root[path] = &fstest.MapFile{Data: []byte(text)}
	}
	for name, c := range map[string]struct {
		pid, processors string
		want            Limits
	}{
		"beside the generator": {"1", "0-1", Limits{}},
		"on other processors":  {"1", "2,4-5", Limits{Cores: 3}},
		"in a throttled pod":   {"2", "0-1", Limits{0.02, 1024, 3 * time.Second}},
		"in version 1":         {"3", "0-1", Limits{0.5, 0, time.Second}},
	} {
		if got := apart(root, cgroupsOf(root, c.pid), ProcessorList(c.processors), []int{0, 1}); got != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
