package presence

import (
	"errors"
	"math"

	"wealdsim/sim/internal/protocol/wire"
)

// Kind is what a claim is about.
type Kind uint8

// The kinds that a device sends. A roster takes note of the first two, and ignores any other.
const (
	Presence Kind = 1
	Typing   Kind = 2
	Cursor   Kind = 6
)

// Claim is the LiveBody inside a beat.
type Claim struct {
	_         struct{} `cbor:",toarray"`
	Kind      Kind
	Member    wire.ID
	State     Status
	Channel   *string
	At        uint64 // the sender's clock in ms, which is only ever compared
	TTL       uint32 // seconds
	Cert      *[]byte
	Signature [64]byte
}

// Certificate lets a delegated key speak for a workspace.
type Certificate struct {
	_            struct{} `cbor:",toarray"`
	Subject      wire.ID
	Issuer       wire.ID
	NotBefore    uint64
	NotAfter     uint64
	Capabilities uint64
	Signature    [64]byte
}

// signedPart turns the encoding of an array that ends in a signature into that of the array without it.
func signedPart(encoded []byte) []byte {
	const signatureItem = 2 + 64
	part := append([]byte(nil), encoded[:len(encoded)-signatureItem]...)
	part[0]--
	return part
}

// sign fills in the signature that ends an encoded array.
func (k *Keyring) sign(key *Key, encoded []byte) []byte {
	signature := k.Signer.Sign(key, signedPart(encoded))
	copy(encoded[len(encoded)-len(signature):], signature[:])
	return encoded
}

// SignClaim returns the encoded claim, signed by that member.
func (k *Keyring) SignClaim(member int, c *Claim) []byte {
	return k.sign(&k.Members[member], c.encode())
}

// encode and decodeClaim do what package wire's Marshal and Unmarshal would, without their cost for every beat.
func (c *Claim) encode() []byte {
	b := wire.AppendUint(wire.AppendArray(make([]byte, 0, 128), 8), uint64(c.Kind))
	b = wire.AppendUint(wire.AppendBytes(b, c.Member[:]), uint64(c.State))
	if c.Channel == nil {
		b = wire.AppendNull(b)
	} else {
		b = wire.AppendBytes(b, []byte(*c.Channel))
	}
	b = wire.AppendUint(wire.AppendUint(b, c.At), uint64(c.TTL))
	if c.Cert == nil {
		b = wire.AppendNull(b)
	} else {
		b = wire.AppendBytes(b, *c.Cert)
	}
	return wire.AppendBytes(b, c.Signature[:])
}

func decodeClaim(body []byte) (c Claim, err error) {
	in := wire.ReadArray(body, 8)
	kind, member, state := in.Uint(), in.ID(), in.Uint()
	if !in.Null() {
		c.Channel = new(string(in.Bytes()))
	}
	at, ttl := in.Uint(), in.Uint()
	if !in.Null() {
		c.Cert = new(in.Bytes())
	}
	signature := in.Bytes()
	if !in.Done() || len(signature) != len(c.Signature) || max(kind, state) > math.MaxUint8 || ttl > math.MaxUint32 {
		return c, wire.ErrNoncanonical
	}
	c.Kind, c.Member, c.State, c.At, c.TTL, c.Signature = Kind(kind), member, Status(state), at, uint32(ttl), [64]byte(signature)
	return c, nil
}

// Delegate returns an encoded certificate for a member, good between two times in ms.
func (k *Keyring) Delegate(member int, notBefore, notAfter uint64) []byte {
	return k.sign(&k.Root, wire.Marshal(Certificate{
		Subject: k.Members[member].Public(), Issuer: k.Root.Public(), NotBefore: notBefore, NotAfter: notAfter, Capabilities: 1,
	}))
}

// Why a roster will not believe a claim.
var (
	ErrForged      = errors.New("the claim is not signed by the member that it names")
	ErrCertificate = errors.New("the delegation certificate is forged, expired or for another key")
)

// ReadClaim decodes what a member sent and verifies it, at the reader's time in ms.
func (k *Keyring) ReadClaim(member int, body []byte, now uint64) (*Claim, error) {
	c, err := decodeClaim(body)
	if err != nil {
		return nil, err
	}
	if c.Member != k.Members[member].Public() || !k.Signer.Verify(c.Member, signedPart(body), c.Signature) {
		return nil, ErrForged
	}
	if c.Cert == nil {
		return &c, nil
	}
	var cert Certificate
	if wire.Unmarshal(*c.Cert, &cert) != nil || cert.Subject != c.Member || cert.Issuer != k.Root.Public() ||
		now < cert.NotBefore || now > cert.NotAfter || !k.Signer.Verify(cert.Issuer, signedPart(*c.Cert), cert.Signature) {
		return nil, ErrCertificate
	}
	return &c, nil
}
