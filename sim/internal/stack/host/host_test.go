package host

import (
	"testing"
	"testing/fstest"

	"wealdsim/results"
)

func TestAContainersLimitsAreTheMachine(t *testing.T) {
	whole, half := results.Machine{Cores: 4, Memory: 8 << 30}, results.Machine{Cores: 1, CPULimit: 0.5, Memory: 1 << 30}
	for name, c := range map[string]struct {
		files map[string]string
		want  results.Machine
	}{
		"no cgroups":             {nil, whole},
		"no limits":              {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "max 100000\n", "sys/fs/cgroup/memory.max": "max\n"}, whole},
		"more than the host has": {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "800000 100000\n"}, whole},
		"a tighter parent": {map[string]string{
			"proc/self/cgroup": "0::/pod/box\n", "sys/fs/cgroup/pod/box/cpu.max": "200000 100000\n",
			"sys/fs/cgroup/pod/cpu.max": "50000 100000\n", "sys/fs/cgroup/pod/box/memory.max": "1073741824\n",
		}, half},
		"version 1, mounted at the container's own group": {map[string]string{
			"proc/self/cgroup": "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "1073741824\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "50000\n", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
		}, half},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := limited(whole, root); got != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
