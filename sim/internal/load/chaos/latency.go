package chaos

// latency delays every frame, and keeps their order.
func latency(h Hit) {
	h.impair(h.Start, h.end(), func() func() {
		return h.Link.Apply(h.Direction, Shape{Delay: h.Delay.D(), Jitter: h.Jitter.D()})
	})
}
