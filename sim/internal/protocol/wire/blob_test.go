package wire

import (
	"bytes"
	"encoding/hex"
	"testing"
)

func TestABlobIsATagAndAListOfFields(t *testing.T) {
	for want, m := range map[string]BlobMessage{
		"8205" + "80":                              NoSuchFile{},
		"8204" + "82" + "422f78" + "190384":        DownloadFrom{URL: "/x", Seconds: 900},
		"8204" + "82" + "4107" + "81" + "82014165": JoinParts{Session: []byte{7}, Parts: []Part{{Number: 1, ETag: "e"}}},
	} {
		if got := hex.EncodeToString(BlobOf(m).Payload); got != want {
			t.Errorf("%T is %s, and not %s", m, got, want)
		}
	}
}

func FuzzBlob(f *testing.F) {
	for _, m := range []BlobMessage{PutFile{Size: 9}, GetFile{}, PutPart{Number: 1}, JoinParts{}, UploadTo{URL: "/"}, InParts{}, PartsJoined{}} {
		f.Add(BlobOf(m).Payload)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, read := range []func(Blob) (BlobMessage, error){Blob.Request, Blob.Answer} {
			if m, err := read(Blob{Payload: payload}); err == nil && !bytes.Equal(BlobOf(m).Payload, payload) {
				t.Errorf("%x was read as %+v", payload, m)
			}
		}
	})
}
