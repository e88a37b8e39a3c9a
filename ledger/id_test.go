package ledger

import (
	"math"
	"testing"
	"time"
)

func TestAnIDHoldsItsStartAndSortsByIt(t *testing.T) {
	start := time.UnixMilli(1_798_905_218_263)
	id := NewID(start, math.MaxUint32)
	if got, err := ParseID(id); err != nil || !got.Equal(start) {
		t.Errorf("%s holds %v, %v", id, got, err)
	}
	if later := NewID(start.Add(time.Millisecond), 0); later <= id {
		t.Errorf("%s sorts before %s", later, id)
	}
}

func TestMalformedIDs(t *testing.T) {
	for _, id := range []string{"", "RID-", "000000000000000", "RID-00000000000000", "RID-0000000000000000", "RID-0000000U0000000", "RID-0000000a0000000"} {
		if _, err := ParseID(id); err == nil {
			t.Errorf("%q was accepted", id)
		}
	}
}
