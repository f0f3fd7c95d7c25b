package results

import (
	"encoding/json"
	"maps"
	"testing"
)

func TestRefusalsAreStoredAsText(t *testing.T) {
	const stored = `{"quota/rate_limited (limit 600)":2,"retry/backpressure":1}`
	want := map[Refusal]int64{{"quota", "rate_limited", 600}: 2, {"retry", "backpressure", 0}: 1}
	var got map[Refusal]int64
	if err := json.Unmarshal([]byte(stored), &got); err != nil || !maps.Equal(got, want) {
		t.Errorf("%v: %v", got, err)
	}
	if text, err := json.Marshal(want); err != nil || string(text) != stored {
		t.Errorf("%s: %v", text, err)
	}
}
