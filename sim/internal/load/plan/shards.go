package plan

// This file divides a run among event loops and workers. A workspace that is too large for one is cut into shards,
// each of which holds a range of its devices.

// Held is the range of the workspace's devices that this shard of it holds.
func (w Workspace) Held() (from, to int) {
	if w.to == 0 {
		return 0, w.Size
	}
	return w.from, w.to
}

// Holds reports whether this shard of the workspace holds that device.
func (w Workspace) Holds(device int) bool { return w.to == 0 || (device >= w.from && device < w.to) }

// Whole reports whether the workspace has not been cut.
func (w Workspace) Whole() bool { return w.to == 0 }

func (w Workspace) held() int {
	from, to := w.Held()
	return to - from
}

// Cut returns up to n shards, of two devices or more. A probe stays whole.
func (w Workspace) Cut(n int) []Workspace {
	if n = min(n, w.held()/2); n < 2 || w.Probe != nil {
		return []Workspace{w}
	}
	first, _ := w.Held()
	shards := make([]Workspace, n)
	for i := range shards {
		shards[i] = w
		shards[i].from, shards[i].to = first+i*w.held()/n, first+(i+1)*w.held()/n
	}
	return shards
}

// Deal returns one of n equal parts of the run. A workspace with more than half of one part's deliveries is cut into shards, and the others stay whole.
func Deal(all []Workspace, part, n int) (mine []Workspace) {
	total, dealt := 0, 0
	for _, w := range all {
		if w.Probe == nil {
			total += w.held() * w.Size
		}
	}
	for _, w := range all {
		shards := []Workspace{w}
		if 2*n*w.held()*w.Size > total {
			shards = w.Cut(n)
		}
		for _, shard := range shards {
			if dealt%n == part {
				mine = append(mine, shard)
			}
			dealt++
		}
	}
	return mine
}

// Part returns one of n equal parts of the run, in whole workspaces, for parts that cannot talk to each other. A neighbour stays with its probe.
func Part(all []Workspace, part, n int) []Workspace {
	var mine []Workspace
	for i, w := range all {
		if w.Probe != nil && w.Probe.Neighbour {
			i--
		}
		if i%n == part {
			mine = append(mine, w)
		}
	}
	return mine
}

// Connections is how many sockets those workspaces need.
func Connections(workspaces []Workspace) (n int) {
	for _, w := range workspaces {
		n += w.held()
	}
	return n
}
