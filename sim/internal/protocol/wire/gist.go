package wire

import "fmt"

// Gist is the little of a frame that is worth remembering, read in place.
type Gist struct {
	Tag uint8
	// Group is zero if the frame names none.
	Group ID
	// Number is the seq that the frame names, or the version of a CONNECT or its answer. For a RECON it is how many ranges are not skips.
	Number uint64
}

// tagOf returns the tag of an encoded frame, or 0 if it does not begin as a frame does.
func tagOf(frame []byte) uint8 {
	switch {
	case len(frame) < 3 || frame[0] != majorArray<<5|2 || frame[1] > 24:
		return 0
	case frame[1] == 24:
		return frame[2]
	}
	return frame[1]
}

// IsFleeting reports whether an encoded frame is a beat or media, which nothing stores and nothing answers.
func IsFleeting(frame []byte) bool {
	tag := tagOf(frame)
	return tag == tagLive || tag == tagMedia
}

// GistOf reads as much of any bytes as makes sense. It allocates nothing.
func GistOf(frame []byte) Gist {
	g, c := Gist{Tag: tagOf(frame)}, ReadArray(frame, 2)
	c.Uint()
	c.head(majorArray)
	switch g.Tag {
	case Tag(Connect{}), Tag(ConnectAck{}):
		g.Number = c.Uint()
	case Tag(Sub{}), Tag(SubAck{}), tagHandshake:
		g.Group, g.Number = c.ID(), c.Uint()
	case tagLive:
		g.Group = c.ID()
	case tagSendAck:
		c.ID()
		g.Number = c.Uint()
	case tagPush, tagSend:
		c = ReadArray(c.Bytes(), 8)
		_, _, g.Group, _, g.Number = c.Uint(), c.Uint(), c.ID(), c.Uint(), c.Uint()
	case Tag(Recon{}):
		g.Group, g.Number = c.ID(), openRanges(c.Bytes())
	}
	return g
}

func openRanges(payload []byte) (open uint64) {
	c := ReadArray(payload, 2)
	c.Uint()
	for n := c.head(majorArray); n > 0 && !c.bad; n-- {
		c.head(majorArray)
		c.Uint()
		switch Mode(c.Uint()) {
		case Skip:
			c.Null()
			continue
		case Fingerprinted:
			c.ID()
		default:
			c.take(c.head(majorArray) * uint64(2+len(ID{})))
		}
		open++
	}
	return open
}

var tagNames = [lastTag + 1]string{
	1: "CONNECT", "CONNECT_ACK", "AUTH_CHALLENGE", "AUTH", "AUTH_ACK", "ACCESS", "SUB", "SUB_ACK", "RECON", "PUSH", "SEND", "SEND_ACK", "BLOB",
	"BYE", "ERROR", "WRAP", "HANDSHAKE", "JOIN", "DROP", "INVITE", "LIVE", "KEYS", "CALL", "MEDIA", "WAKE",
}

// TagName is what the protocol calls the frames that have that tag.
func TagName(tag uint8) string {
	if tag == 0 || tag > lastTag {
		return fmt.Sprintf("a frame with tag %d", tag)
	}
	return tagNames[tag]
}
