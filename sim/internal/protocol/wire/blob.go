package wire

import "fmt"

const (
	tagBlob = 13
	// FilePart is the largest file that goes in one upload, and the size of the parts of a larger one.
	FilePart = 64 << 20
	// MaxFile is the largest file that a relay takes.
	MaxFile = 2 << 30
	// BlobBudget is the requests a minute that a relay allows a device, and DownloadBudget the bytes a day.
	BlobBudget, DownloadBudget = 50, 5_000_000_000
)

// Blob carries a request about a file, or the answer to one. The file itself travels by HTTP, to or from a signed URL.
// An answer does not name its request, so the two are matched by their order.
type Blob struct {
	_       struct{} `cbor:",toarray"`
	Payload []byte
}

func (Blob) tag() uint64 { return tagBlob }

// BlobMessage is what a Blob carries. Requests and answers are numbered apart.
type BlobMessage interface{ blobTag() uint64 }

// PutFile asks to upload a file. A relay ignores Workspace, and goes by the connection's.
type PutFile struct {
	_           struct{} `cbor:",toarray"`
	Workspace   string
	Group, Hash ID
	Size        uint64
}

// GetFile asks to download one.
type GetFile struct {
	_           struct{} `cbor:",toarray"`
	Workspace   string
	Group, Hash ID
}

// PutPart asks to upload one part of a large file. Parts are numbered from 1.
type PutPart struct {
	_       struct{} `cbor:",toarray"`
	Session []byte
	Number  uint32
	Size    uint64
}

// JoinParts asks the relay to make the file out of its parts.
type JoinParts struct {
	_       struct{} `cbor:",toarray"`
	Session []byte
	Parts   []Part
}

// AbortParts gives up an upload in parts.
type AbortParts struct {
	_       struct{} `cbor:",toarray"`
	Session []byte
}

// Part is one that has been uploaded, with the ETag that the storage gave it, if any.
type Part struct {
	_      struct{} `cbor:",toarray"`
	Number uint32
	ETag   string
}

// SignedURL lets anyone who has it make one kind of request, so it must reach no log or result.
type SignedURL struct {
	_       struct{} `cbor:",toarray"`
	URL     string
	Seconds uint32
}

// InParts answers a PutFile for a large file.
type InParts struct {
	_        struct{} `cbor:",toarray"`
	Session  []byte
	PartSize uint64
	Seconds  uint32
}

type noFields struct {
	_ struct{} `cbor:",toarray"`
}

// These are the other answers.
type (
	UploadTo     SignedURL
	UploadPartTo SignedURL
	DownloadFrom SignedURL
	FileExists   noFields
	NoSuchFile   noFields
	PartsJoined  noFields
	PartsAborted noFields
)

func (PutFile) blobTag() uint64    { return 1 }
func (GetFile) blobTag() uint64    { return 2 }
func (PutPart) blobTag() uint64    { return 3 }
func (JoinParts) blobTag() uint64  { return 4 }
func (AbortParts) blobTag() uint64 { return 5 }

func (UploadTo) blobTag() uint64     { return 1 }
func (FileExists) blobTag() uint64   { return 2 }
func (InParts) blobTag() uint64      { return 3 }
func (DownloadFrom) blobTag() uint64 { return 4 }
func (NoSuchFile) blobTag() uint64   { return 5 }
func (UploadPartTo) blobTag() uint64 { return 6 }
func (PartsJoined) blobTag() uint64  { return 7 }
func (PartsAborted) blobTag() uint64 { return 8 }

type blobDecoders map[uint64]func([]byte) (BlobMessage, error)

var (
	blobRequests = blobDecoders{
		1: message[PutFile], 2: message[GetFile], 3: message[PutPart], 4: message[JoinParts], 5: message[AbortParts],
		6: message[Control], 7: message[Manifest], 9: message[Destruction], 12: message[AskPosition],
	}
	blobAnswers = blobDecoders{
		1: message[UploadTo], 2: message[FileExists], 3: message[InParts], 4: message[DownloadFrom],
		5: message[NoSuchFile], 6: message[UploadPartTo], 7: message[PartsJoined], 8: message[PartsAborted],
		9: message[Recorded], 12: message[Position],
	}
)

func message[M BlobMessage](b []byte) (BlobMessage, error) {
	var m M
	return m, Unmarshal(b, &m)
}

// BlobOf returns the frame that carries a message.
func BlobOf(m BlobMessage) Blob { return Blob{Payload: Marshal([2]any{m.blobTag(), m})} }

// Request reads a frame from a device.
func (b Blob) Request() (BlobMessage, error) { return b.read(blobRequests) }

// Answer reads a frame from a relay.
func (b Blob) Answer() (BlobMessage, error) { return b.read(blobAnswers) }

func (b Blob) read(decoders blobDecoders) (BlobMessage, error) {
	var outer tagged
	if err := Unmarshal(b.Payload, &outer); err != nil {
		return nil, err
	}
	if decoders[outer.Tag] == nil {
		return nil, fmt.Errorf("%w %d in a BLOB", ErrUnknownTag, outer.Tag)
	}
	return decoders[outer.Tag](outer.Fields)
}
