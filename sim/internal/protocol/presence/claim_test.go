package presence

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"wealdsim/sim/internal/protocol/wire"
)

func bothSigners(t *testing.T, test func(t *testing.T, k *Keyring)) {
	for _, s := range []Signer{Ed25519{}, Checksum{}} {
		t.Run(fmt.Sprintf("%T", s), func(t *testing.T) { test(t, Secret{1}.Keyring(s, 0, 2, 2)) })
	}
}

func claimOf(k *Keyring, member int, cert []byte) *Claim {
	c := &Claim{Kind: Presence, Member: k.Members[member].Public(), State: Active, At: 1500, TTL: 60}
	if cert != nil {
		c.Cert = &cert
	}
	return c
}

func TestReadClaim(t *testing.T) {
	bothSigners(t, func(t *testing.T, k *Keyring) {
		const now = 1500
		delegated := func(cert []byte) []byte { return k.SignClaim(0, claimOf(k, 0, cert)) }
		abroad := Secret{1}.Keyring(k.Signer, 1, 1, 1)
		abroad.Members = k.Members
		selfMade := k.sign(&k.Members[0], wire.Marshal(Certificate{Subject: k.Members[0].Public(), Issuer: k.Root.Public(), NotAfter: 2000}))
		for name, c := range map[string]struct {
			body []byte
			want error
		}{
			"its own":                         {delegated(nil), nil},
			"certified for this very moment":  {delegated(k.Delegate(0, now, now)), nil},
			"signed by a colleague":           {k.SignClaim(1, claimOf(k, 0, nil)), ErrForged},
			"a colleague's, passed on":        {k.SignClaim(1, claimOf(k, 1, nil)), ErrForged},
			"unsigned":                        {wire.Marshal(claimOf(k, 0, nil)), ErrForged},
			"expired certificate":             {delegated(k.Delegate(0, 0, now-1)), ErrCertificate},
			"certificate not yet good":        {delegated(k.Delegate(0, now+1, 2000)), ErrCertificate},
			"a colleague's certificate":       {delegated(k.Delegate(1, 0, 2000)), ErrCertificate},
			"another workspace's certificate": {delegated(abroad.Delegate(0, 0, 2000)), ErrCertificate},
			"forged certificate":              {delegated(selfMade), ErrCertificate},
			"empty certificate":               {delegated([]byte{}), ErrCertificate},
			"not a claim":                     {[]byte{0x80}, wire.ErrNoncanonical},
		} {
			if claim, err := k.ReadClaim(0, c.body, now); !errors.Is(err, c.want) || (claim == nil) != (err != nil) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		}
	})
}

func TestNoByteOfAClaimCanChange(t *testing.T) {
	bothSigners(t, func(t *testing.T, k *Keyring) {
		body := k.SignClaim(0, claimOf(k, 0, nil))
		for i := range body {
			changed := bytes.Clone(body)
			changed[i] ^= 1
			if _, err := k.ReadClaim(0, changed, 1500); err == nil {
				t.Errorf("byte %d is not covered", i)
			}
		}
	})
}

func TestTheSignatureIsOverTheFirstSevenFieldsAsAnArray(t *testing.T) {
	bothSigners(t, func(t *testing.T, k *Keyring) {
		var fields []cbor.RawMessage
		var signature [64]byte
		if err := cbor.Unmarshal(k.SignClaim(0, claimOf(k, 0, nil)), &fields); err != nil || len(fields) != 8 {
			t.Fatalf("%d fields: %v", len(fields), err)
		}
		if err := cbor.Unmarshal(fields[7], &signature); err != nil || !k.Signer.Verify(k.Members[0].Public(), wire.Marshal(fields[:7]), signature) {
			t.Errorf("it does not verify: %v", err)
		}
		if null := []byte{0xf6}; !bytes.Equal(fields[3], null) || !bytes.Equal(fields[6], null) {
			t.Errorf("the channel is %x and the certificate %x, not null", fields[3], fields[6])
		}
	})
}

func TestSeal(t *testing.T) {
	k, label := Secret{1}.Keyring(Checksum{}, 0, 2, 2), Label{Holds: AnEnvelope, Member: 4093, Number: 1 << 40}
	ct := k.Seal(0, label, []byte("body"), 100)
	read, _ := ReadLabel(ct)
	if body, ok := k.Open(0, ct); !ok || string(body) != "body" || len(ct) != 100 || read != label {
		t.Fatalf("%d bytes open as %q with label %+v", len(ct), body, read)
	}
	if _, ok := k.Open(1, ct); ok {
		t.Error("it opens in another group")
	}
	for i := range ct {
		changed := bytes.Clone(ct)
		changed[i] ^= 1
		_, altered := k.Open(0, changed)
		if _, short := k.Open(0, ct[:i]); altered || short {
			t.Errorf("it opens when changed or cut at byte %d", i)
		}
	}
}
