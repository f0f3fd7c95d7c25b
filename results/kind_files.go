package results

// The debts, the counters and the measures of files.
const (
	OwedURLs    Debt = "urls"
	OwedUploads Debt = "uploads"
	OwedClaims  Debt = "claims"
	OwedFiles   Debt = "files"

	FilesShared         Counter = "files_shared"
	FilesUploaded       Counter = "files_uploaded"
	FilesDownloaded     Counter = "files_downloaded"
	FilesSkipped        Counter = "files_skipped"
	FileRequests        Counter = "file_requests"
	FileRetries         Counter = "file_retries"
	FileBytesUploaded   Counter = "file_bytes_uploaded"
	FileBytesDownloaded Counter = "file_bytes_downloaded"
	Manifests           Counter = "manifests"
	ManifestsRaced      Counter = "manifests_raced"
	ManifestsFull       Counter = "manifests_full"
	FilesListed         Counter = "files_listed"
	FilesUnclaimed      Counter = "files_unclaimed"
	UploadsCollected    Counter = "uploads_collected"
	ClaimsOutlasted     Counter = "claims_outlasted"

	Upload   Measure = "upload"   // a file, until the storage has taken all of it
	Claiming Measure = "claim"    // and from then until a manifest that lists it has been accepted
	Download Measure = "download" // a file, from when a reader has the envelope that names it until it has all of it
)

var fileShared = Occasion{[]Counter{FilesShared}, "no file was shared"}

var fileWork = &Part{
	Of: "a MiB of a file", Per: 1 << 20, Guess: "the bytes of files", Task: Task{Unit: "file_mib", Subject: "a MiB of a file", Per: 1 << 20},
	Rate: func(w *Work) *float64 { return &w.FileBytes }, Cost: func(c *ProcessCosts) *float64 { return &c.FileByte },
}

var transferWork = &Part{
	Of: "an upload or a download", Trips: 11, Guess: "uploads and downloads", Task: Task{Unit: "file", Subject: "moving a file"},
	Rate: func(w *Work) *float64 { return &w.Transfers }, Cost: func(c *ProcessCosts) *float64 { return &c.Transfer },
}

var listedWork = &Part{
	Of: "a file that a manifest lists", Trips: 6, Apart: true,
	Rate: func(w *Work) *float64 { return &w.Listed }, Cost: func(c *ProcessCosts) *float64 { return &c.Listed },
}

var claimRowWork = &Part{
	Of: "1,000 claims that are read to look one up", Per: 1000, Apart: true,
	Rate: func(w *Work) *float64 { return &w.ClaimRows }, Cost: func(c *ProcessCosts) *float64 { return &c.ClaimRow },
}

var files = Kind{
	Name: "files", Stored: true,
	Debts: []DebtSpec{
		{OwedURLs, "Each BLOB request is answered."},
		{OwedUploads, "The storage takes all of a file."},
		{OwedClaims, "A manifest that lists the uploaded file is accepted."},
		{OwedFiles, "Each reader who asks for a file gets it whole."},
	},
	Counters: []CounterSpec{
		{Counter: FilesShared, Means: "Files that devices set out to share."},
		{Counter: FilesUploaded, Means: "Files that the storage took.", Whole: fileShared.Counters, Occasion: fileShared, makes: transferWork},
		{Counter: FilesDownloaded, Means: "Downloads that had the right hash.", Occasion: fileShared, makes: transferWork},
		{Counter: FilesSkipped, Means: "Uploads and downloads that were left out, since a device had spent a relay's budget for them."},
		{Counter: FileRequests, Means: "BLOB requests that devices sent.", Role: Queries},
		{Counter: FileRetries, Means: "Uploads and downloads that failed and were begun again.", Occasion: fileShared},
		{Counter: FileBytesUploaded, Means: "Bytes of files that devices sent.", makes: fileWork},
		{Counter: FileBytesDownloaded, Means: "Bytes of files that devices received.", makes: fileWork},
		{Counter: Manifests, Means: "Manifests that the relay accepted.", Occasion: fileShared},
		{Counter: FilesListed, Means: "The lengths of those manifests, added up."},
		{Counter: ManifestsRaced, Means: "Manifests that were refused because another had taken their sequence."},
		{Counter: ManifestsFull, Means: "Manifests that were refused because they listed more than 4,096 files.", Occasion: fileShared},
		{Counter: FilesUnclaimed, Means: "Files that could not be claimed, since their list was full or the relay tells no position.", Occasion: fileShared},
		{Counter: UploadsCollected, Means: "Uploads that were left unclaimed on purpose, and that the janitor took."},
		{Counter: ClaimsOutlasted, Means: "Claimed files that were served whole after that."},
	},
	Latencies: []LatencySpec{
		{Measure: Upload, Label: "Upload", Metric: "upload_latency", Phased: true},
		{Measure: Claiming, Label: "Claim of a file", Metric: "claim_latency", Phased: true},
		{Measure: Download, Label: "Download", Metric: "download_latency", Phased: true},
	},
	Parts: []*Part{transferWork, fileWork, listedWork, claimRowWork},

	Line:     "%s shared, %s uploaded, %s downloads, %s retries",
	Readings: []Reading{{Counter: FilesShared}, {Counter: FilesUploaded}, {Counter: FilesDownloaded}, {Counter: FileRetries}},
	Chart: Chart{
		Title:   "Files",
		Caption: "Files travel by HTTP, beside the connections. If they starve chat, the delays of envelopes rise at the same time.",
		Panels: []Panel{
			{Title: "Transferred", Unit: "bytes", Rates: []Curve{{"uploaded", blue, FileBytesUploaded}, {"downloaded", green, FileBytesDownloaded}}},
			{Title: "Time to download", Latency: Download},
		},
	},
}
