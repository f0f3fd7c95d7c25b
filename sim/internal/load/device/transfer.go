package device

import (
	"errors"
	"io"

	"wealdsim/sim/internal/protocol/wire"
)

// TransferRequest is one upload or download by HTTP, which a device has its engine carry out.
type TransferRequest struct {
	// URL is signed, and so must reach no log or result.
	URL string
	// Body is what is uploaded, and never changes. It is nil for a download.
	Body *io.SectionReader
	// Most is how many bytes of a download are read, however many the server sends.
	Most int64
}

// TransferProgress is how far a transfer has come.
type TransferProgress struct {
	// Moved is the bytes so far, and Over says that no more will move. The rest is set only then.
	Moved int64
	Over  bool
	// Status is that of the HTTP answer, or 0 if there was none.
	Status int
	// Subtype is "html", "xml" or "plain" if the answer is of that type, which hints at who wrote it.
	Subtype string
	// Sum is the hash of what was downloaded, and ETag what the storage calls an upload.
	Sum  wire.ID
	ETag string
	// Err never holds the URL.
	Err error
}

// Transfer is a request under way. It reports its progress each time that it has moved what it was allowed to, and when it is over.
// It never reports from within a call to it, nor after Cancel.
type Transfer interface {
	Allow(bytes int)
	Cancel()
}

var (
	// ErrStorageNotAllowed marks a URL or a redirect that leads where the user has not said that files may go.
	ErrStorageNotAllowed = errors.New("wealdsim did not go there")
	// ErrStorageUnreached marks a failure to connect to the storage.
	ErrStorageUnreached = errors.New("the storage could not be reached")
)
