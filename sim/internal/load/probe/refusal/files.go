package refusal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/zeebo/blake3"

	"wealdsim/results"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the cells about files, and about the signed URLs that lead to them.

const fileSize = 64

// forbidden stands for any answer from 400 to 499 to a request by HTTP.
var forbidden = wire.Error{Class: "HTTP", Code: "4xx"}

// file is one that a trial has uploaded. Its URLs must reach no story.
type file struct {
	hash             wire.ID
	upload, download string
}

// signedURL adds the steps that make a request whose answer is a signed URL, and put that into url.
func (t *trial) signedURL(l *line, request wire.BlobMessage, url *string) {
	t.prepare(l, "BLOB", blob.taken, just(blobOf(request)))
	t.Do(func() {
		switch a := blobAnswer(l).(type) {
		case wire.UploadTo:
			*url = a.URL
		case wire.DownloadFrom:
			*url = a.URL
		default:
			t.spoil("the relay signed no URL for a rightful request")
		}
	})
}

func blobAnswer(l *line) wire.BlobMessage {
	f, _ := wire.As[wire.Blob](l.reply)
	answer, _ := f.Answer() // one that cannot be read is of no type that a caller wants
	return answer
}

// fetch adds the steps that make a request by HTTP, an upload if it has a body, and call then with the answer.
func (t *trial) fetch(l *line, url func() string, body []byte, then func(device.TransferProgress)) {
	var got device.TransferProgress
	tries, down := 0, func() bool { return got.Status == 0 || got.Status >= http.StatusInternalServerError }
	t.wait(patience, func() bool {
		if tries == 0 || (got.Over && down() && tries < 2*attempts) {
			r := device.TransferRequest{URL: url(), Most: 4096}
			if body != nil {
				r.Body = io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body)))
			}
			tries, got = tries+1, device.TransferProgress{}
			t.cancel = t.Transfer(l.role, r, func(p device.TransferProgress) { got = p })
		}
		return got.Over
	})
	t.Do(func() {
		switch {
		case errors.Is(got.Err, device.ErrStorageNotAllowed):
			t.skip("the relay's URLs lead to a host that --storage-host does not name")
		case down():
			t.spoil("the relay's storage did not answer")
		default:
			then(got)
		}
	})
}

// upload adds the steps that store a small file in the cell's group, and get a URL to read it.
func (t *trial) upload(l *line) *file {
	body := t.payload(fileSize)
	f := &file{hash: blake3.Sum256(body)}
	t.signedURL(l, wire.PutFile{Group: t.Group, Hash: f.hash, Size: fileSize}, &f.upload)
	t.fetch(l, func() string { return f.upload }, body, func(p device.TransferProgress) {
		if p.Status/100 != 2 {
			t.spoil(fmt.Sprintf("a rightful upload was answered with HTTP %d", p.Status))
		}
	})
	t.signedURL(l, wire.GetFile{Group: t.Group, Hash: f.hash}, &f.download)
	return f
}

// misusing is a cell that makes a request by HTTP with a URL that the relay did not sign for it. ours and other are two files of one group.
func misusing(name, tries string, uploads bool, url func(ours, other *file) string) cell {
	return blob.cell(name, results.Unproved, results.StrangersStayOut, tries, func(t *trial) {
		l, x := t.sender(), &Exchange{What: tries, Want: refused(forbidden), Sent: 1}
		ours, other := t.upload(l), t.upload(l)
		var body []byte
		if uploads {
			body = t.payload(fileSize)
		}
		t.Do(func() {
			if wrong := url(ours, other); wrong == ours.download && !uploads || wrong == ours.upload && uploads {
				t.skip("the relay's URLs have no such part")
			}
		})
		t.fetch(l, func() string { return url(ours, other) }, body, func(p device.TransferProgress) {
			t.tell(l, fmt.Sprintf("makes %s, and gets HTTP %d", tries, p.Status))
			if t.record(x); p.Status >= http.StatusBadRequest {
				x.Errors = []wire.Error{forbidden}
			} else {
				x.Served = fmt.Sprintf("HTTP %d", p.Status)
			}
		})
		t.fetch(l, func() string { return ours.download }, nil, func(p device.TransferProgress) {
			if uploads && p.Status == http.StatusOK && p.Sum == blake3.Sum256(body) {
				x.Stored++
			}
		})
	}).needing(aStorage, ownWorkspace)
}

var (
	signaturePart = regexp.MustCompile(`(?i)[?&][\w-]*sig(nature)?=[^&]+`)
	expiryPart    = regexp.MustCompile(`(?i)[?&][\w-]*exp(ires)?=\d+`)
)

// lastDigitChanged changes the last character of a part of a URL into another digit.
func lastDigitChanged(url string, part *regexp.Regexp) string {
	return part.ReplaceAllStringFunc(url, func(s string) string {
		if strings.HasSuffix(s, "9") {
			return s[:len(s)-1] + "8"
		}
		return s[:len(s)-1] + "9"
	})
}

// transplanted is the path of one URL with the query of another.
func transplanted(path, query string) string {
	path, _, _ = strings.Cut(path, "?")
	_, query, _ = strings.Cut(query, "?")
	return strings.TrimSuffix(path+"?"+query, "?")
}

// The tags of the requests in a BLOB that no device of ours makes.
const tagList, tagPosition, tagQuota = 10, 12, 13

func rawBlob(tag uint8, fields ...any) []byte {
	return wire.Encode(wire.Blob{Payload: frameOf(tag, fields...)})
}

func files() []cell {
	denied, malformed := refused(wire.NotAdmitted), refused(wire.Malformed)
	deniedOrUnknown := refused(wire.NotAdmitted, wire.Malformed)
	foreign := func(name, what string, want Want, frame func(t *trial, theirs wire.ID) []byte) cell {
		return blob.cell(name, results.OtherWorkspace, results.StrangersStayOut, "BLOB that asks "+what+" another workspace's group", func(t *trial) {
			t.signIn(plan.Writer, t.neighbour())
			t.ask(t.sender(), t.Cell.Tries, want, frame(t, t.Neighbour.Groups[sharedGroup]))
		}).needing(aNeighbour)
	}
	put := func(t *trial, g wire.ID, size uint64) []byte {
		return blobOf(wire.PutFile{Group: g, Hash: t.randomID(), Size: size})
	}
	return append(manifests(),
		foreign("put-in-other-workspace", "to upload to", denied, func(t *trial, g wire.ID) []byte { return put(t, g, fileSize) }),
		foreign("list-other-workspace", "for the files of", deniedOrUnknown, func(_ *trial, g wire.ID) []byte { return rawBlob(tagList, "", g) }),
		foreign("quota-of-other-workspace", "for the quota of", deniedOrUnknown, func(_ *trial, g wire.ID) []byte { return rawBlob(tagQuota, g) }),
		foreign("retention-of-other-workspace", "for the retention of", deniedOrUnknown, func(_ *trial, g wire.ID) []byte { return rawBlob(tagPosition, g) }),
		blob.cell("hash-from-other-workspace", results.OtherWorkspace, results.StrangersStayOut, "BLOB that asks, in the sender's own group, for another workspace's file", func(t *trial) {
			f, l := t.upload(t.signIn(plan.Writer, t.me)), t.signIn(plan.Subject, t.neighbour())
			t.findsNoFile(l, t.Cell.Tries, t.Neighbour.Groups[sharedGroup], f.hash)
		}).needing(aNeighbour, aStorage),
		inParts("parts-of-other-workspace", results.OtherWorkspace, results.StrangersStayOut, "BLOB that goes on with another workspace's upload in parts", func(t *trial, _ *line) {
			l := t.signIn(plan.Writer, t.neighbour())
			t.askLater(l, "a request to upload a part of it", denied, func() [][]byte { return [][]byte{t.lastPart()} })
			t.askLater(l, "a request to join its parts", denied, func() [][]byte { return [][]byte{blobOf(wire.JoinParts{Session: t.session})} })
			t.askLater(l, "a request to abort it", deniedOrUnknown, func() [][]byte { return [][]byte{t.abort()} })
		}).needing(aNeighbour),
		inParts("wrong-part", results.BadContents, results.WrongFramesRefused, "BLOB that asks to upload a part which its file cannot have", func(t *trial, l *line) {
			for _, p := range []wire.PutPart{{Number: 0, Size: 1}, {Number: 3, Size: 1}, {Number: 1, Size: wire.FilePart + 1}} {
				t.askLater(l, fmt.Sprintf("a request for part %d of 2, of %d bytes", p.Number, p.Size), refused(wire.Malformed, wire.TooLarge), func() [][]byte {
					p.Session = t.session
					return [][]byte{blobOf(p)}
				})
			}
		}),
		inParts("aborted-upload", results.OutOfTurn, results.WrongFramesRefused, "BLOB that aborts an upload in parts twice, and then goes on with it", (*trial).abortTwice),
		blob.holding("unknown-request", "whose request has an unknown tag", malformed, func(t *trial) []byte { return rawBlob(99, t.Group) }),
		blob.holding("short-hash", "whose hash has 31 bytes", badShape, func(t *trial) []byte { return rawBlob(2, "", t.Group, t.Group[1:]) }),
		blob.holding("unknown-upload", "that goes on with an upload which was never begun", malformed, func(t *trial) []byte {
			return blobOf(wire.PutPart{Session: t.callID[:], Number: 1, Size: 1})
		}),
		blob.cell("size", results.OverSize, results.LimitsHold, "BLOB that asks to upload no bytes, or one more than 2 GiB", func(t *trial) {
			l := t.sender()
			t.ask(l, "a request to upload no bytes", refused(wire.TooLarge, wire.Malformed), put(t, t.Group, 0))
			t.ask(l, "a request to upload a byte more than 2 GiB", refused(wire.TooLarge), put(t, t.Group, wire.MaxFile+1))
		}),
		misusing("unsigned-url", "a download with no signature", false, func(f, _ *file) string { return transplanted(f.download, "") }),
		misusing("altered-signature", "a download whose signature was changed", false, func(f, _ *file) string { return lastDigitChanged(f.download, signaturePart) }),
		misusing("altered-expiry", "a download whose expiry was changed", false, func(f, _ *file) string { return lastDigitChanged(f.download, expiryPart) }),
		misusing("other-files-signature", "a download with the signature of another file", false, func(f, other *file) string { return transplanted(f.download, other.download) }),
		misusing("download-by-upload-url", "a download with the URL of an upload", false, func(f, _ *file) string { return f.upload }),
		misusing("upload-by-download-url", "an upload with the URL of a download", true, func(f, _ *file) string { return f.download }),
		misusing("upload-altered-signature", "an upload whose signature was changed", true, func(f, _ *file) string { return lastDigitChanged(f.upload, signaturePart) }),
	)
}

// inParts is a cell about an upload in two parts, which a rightful line has begun. No byte of it is ever sent.
func inParts(name string, way results.Way, check results.CheckName, tries string, script func(*trial, *line)) cell {
	return blob.cell(name, way, check, tries, func(t *trial) {
		l := t.sender()
		t.beginParts(l)
		script(t, l)
	}).needing(aStorage, ownWorkspace)
}

// partsHash names the file that beginParts announces.
func (t *trial) partsHash() wire.ID { return blake3.Sum256(t.mark[:]) }

func (t *trial) beginParts(l *line) {
	t.prepare(l, "BLOB", blob.taken, just(blobOf(wire.PutFile{Group: t.Group, Hash: t.partsHash(), Size: wire.FilePart + 1})))
	t.Do(func() {
		begun, _ := blobAnswer(l).(wire.InParts)
		if t.session = begun.Session; begun.PartSize != wire.FilePart {
			t.skip("the relay does not take a file of that size in two parts")
		}
	})
}

func (t *trial) lastPart() []byte {
	return blobOf(wire.PutPart{Session: t.session, Number: 2, Size: 1})
}

func (t *trial) abort() []byte { return blobOf(wire.AbortParts{Session: t.session}) }

// abortTwice wants the same answer both times, and nothing of the upload to be left.
func (t *trial) abortTwice(l *line) {
	for _, what := range []string{"an abort", "the same abort again"} {
		x := t.askLater(l, what, blob.taken, func() [][]byte { return [][]byte{t.abort()} })
		t.Do(func() {
			if _, aborted := blobAnswer(l).(wire.PartsAborted); !aborted {
				x.Replies = 0
			}
		})
	}
	t.askLater(l, "a request to upload a part of it", refused(wire.Malformed), func() [][]byte { return [][]byte{t.lastPart()} })
	t.askLater(l, "a request to join its parts", refused(wire.Malformed), func() [][]byte { return [][]byte{blobOf(wire.JoinParts{Session: t.session})} })
	t.findsNoFile(l, "a request to download it", t.Group, t.partsHash())
}

func (t *trial) findsNoFile(l *line, what string, group, hash wire.ID) {
	t.prepare(l, what, blob.taken, just(blobOf(wire.GetFile{Group: group, Hash: hash})))
	t.Do(func() {
		x := &Exchange{What: what, Sent: 1}
		if _, none := blobAnswer(l).(wire.NoSuchFile); !none {
			x.Want, x.Served = refused(wire.NotAdmitted), "a URL"
		}
		t.record(x)
	})
}
