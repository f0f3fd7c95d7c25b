package store

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestAGrowingFileDoesNotStayResident(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	d := openDisk(t, path)
	const envelopes, size = 1000, 16 << 10
	for i := range uint64(envelopes) {
		write(t, d, low, strings.Repeat("x", size)+strconv.FormatUint(i, 10))
		d.Frame(low, i+1)
	}
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Skip(err)
	}
	kib, _ := strconv.Atoi(string(regexp.MustCompile(`(?s)` + regexp.QuoteMeta(path) + `.*?Rss: +(\d+)`).FindSubmatch(maps)[1]))
	if kib<<10 > envelopes*size/2 || len(d.Frame(low, 1)) < size {
		t.Errorf("%d KiB are resident, and the first frame has %d bytes", kib, len(d.Frame(low, 1)))
	}
}
