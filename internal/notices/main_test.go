package main

import (
	"runtime"
	"strings"
	"testing"
)

func TestTheNoticesCoverCodeFontsAndTheChartLibrary(t *testing.T) {
	var notices strings.Builder
	if err := write(&notices, runtime.GOOS, runtime.GOARCH); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"== Go: LICENSE", "== github.com/spf13/cobra v", "SIL OPEN FONT LICENSE", "uplot/LICENSE"} {
		if !strings.Contains(notices.String(), want) {
			t.Errorf("they lack %q", want)
		}
	}
}
