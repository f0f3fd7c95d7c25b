package chaos

// throttle caps the bandwidth. Downstream it reads slowly, so the relay feels it.
func throttle(h Hit) {
	h.impair(h.Start, h.end(), func() func() { return h.Link.Apply(h.Direction, Throttled(h.Bandwidth)) })
}
