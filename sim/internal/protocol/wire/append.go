package wire

import (
	"encoding/binary"
	"math"
)

// Beats and envelopes are nearly all that is sent, and the CBOR library copies each of their ids
// byte by byte. The functions here write the same bytes as it does, without reflection.

func appendHead(b []byte, major byte, n uint64) []byte {
	switch {
	case n < 24:
		return append(b, major<<5|byte(n))
	case n <= math.MaxUint8:
		return append(b, major<<5|24, byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(b, major<<5|25), uint16(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(b, major<<5|26), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(b, major<<5|27), n)
}

// AppendArray starts an array of n items.
func AppendArray(b []byte, n int) []byte { return appendHead(b, majorArray, uint64(n)) }

// AppendUint writes a number.
func AppendUint(b []byte, n uint64) []byte { return appendHead(b, majorUint, n) }

// AppendBytes writes a byte string.
func AppendBytes(b, s []byte) []byte { return append(appendHead(b, majorBytes, uint64(len(s))), s...) }

// AppendNull writes an absent value.
func AppendNull(b []byte) []byte { return append(b, nullByte) }

// openFrame starts a frame whose fields take about that many bytes.
func openFrame(tag uint64, fields, size int) []byte {
	return AppendArray(AppendUint(AppendArray(make([]byte, 0, size+8), 2), tag), fields)
}

// Encode returns the same bytes as the function Encode, without reflection.
func (f Live) Encode() []byte {
	return AppendBytes(AppendUint(AppendBytes(openFrame(tagLive, 3, 40+len(f.CT)), f.Group[:]), f.Epoch), f.CT)
}

// Encode returns the same bytes as the function Encode, without reflection.
func (f SendAck) Encode() []byte {
	return AppendUint(AppendBytes(openFrame(tagSendAck, 2, 40), f.Hash[:]), f.Seq)
}

// appendAddressed writes the four fields that precede the seq.
func (e Envelope) appendAddressed(b []byte) []byte {
	return AppendUint(AppendBytes(AppendUint(AppendUint(b, uint64(e.V)), uint64(e.Enc)), e.Group[:]), e.Epoch)
}

func (e Envelope) frame(tag uint64) []byte {
	var room [128]byte
	head := AppendUint(AppendUint(e.appendAddressed(AppendArray(room[:0], 8)), e.Seq), e.TS)
	head = appendHead(AppendBytes(head, e.Hash[:]), majorBytes, uint64(len(e.CT)))
	size := len(head) + len(e.CT)
	return append(append(appendHead(openFrame(tag, 1, size), majorBytes, uint64(size)), head...), e.CT...)
}

// SendFrame is the encoded SEND of an envelope.
func (e Envelope) SendFrame() []byte { return e.frame(tagSend) }

// PushFrame is the encoded PUSH of an envelope.
func (e Envelope) PushFrame() []byte { return e.frame(tagPush) }
