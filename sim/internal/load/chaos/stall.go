package chaos

// stall lets nothing through, and then everything that piled up.
func stall(h Hit) {
	h.impair(h.Start, h.end(), func() func() { return h.Link.Apply(h.Direction, Shape{Stalls: 1}) })
}
