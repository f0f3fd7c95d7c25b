package results

import "slices"

// Whole lists the counters that add up to what this one is a share of. It is nil if the counter is no share of anything.
func (c Counter) Whole() []Counter {
	switch c {
	case BeatsDelivered, BeatsShed, HealthyBeatsShed:
		return []Counter{BeatsDelivered, BeatsShed}
	case BeatsRefused:
		return []Counter{BeatsSent}
	case BeatsRejected, BeatsStale, BeatsClamped:
		return []Counter{BeatsDelivered}
	case EnvelopesAcked, EnvelopesUnacked, EnvelopesResent, EnvelopesRefused, EnvelopesLost:
		return []Counter{EnvelopesSent}
	case EnvelopesDuplicated:
		return []Counter{EnvelopesDelivered}
	case CommitsStored, CommitsRefused:
		return []Counter{CommitsSent}
	case CallsRefused:
		return []Counter{CallsMade}
	case MediaDelivered, MediaLate, MediaLost:
		return []Counter{MediaDelivered, MediaLost}
	case CursorsDelivered, CursorsShed:
		return []Counter{CursorsDelivered, CursorsShed}
	case CursorsRefused:
		return []Counter{CursorsSent}
	case HealthProbesFailed:
		return []Counter{HealthProbes}
	case Reconnects, UnexpectedDisconnects, NeverCaughtUp:
		return []Counter{DevicesConnected}
	}
	if c == ConnectsFailed || c == ConnectsRefused || slices.Contains(connectCounters[:slices.Index(connectCounters, AddressFailures)], c) {
		return []Counter{DevicesConnected, ProbeDevicesConnected, Reconnects, ConnectsFailed, ConnectsRefused}
	}
	return nil
}
