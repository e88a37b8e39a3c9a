package ledger

import (
	"fmt"
	"strings"
	"time"
)

const (
	idPrefix      = "RID-"
	crockford     = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	timeDigits    = 9
	entropyDigits = 6
)

// NewID returns a run id that holds its start time and 30 bits of entropy.
func NewID(start time.Time, entropy uint32) string {
	return idPrefix + base32(uint64(start.UnixMilli()), timeDigits) + base32(uint64(entropy), entropyDigits)
}

func base32(value uint64, digits int) string {
	text := make([]byte, digits)
	for i := digits - 1; i >= 0; i-- {
		text[i], value = crockford[value%32], value/32
	}
	return string(text)
}

// ParseID checks a run id and returns the start time it holds.
func ParseID(id string) (time.Time, error) {
	digits, ok := strings.CutPrefix(id, idPrefix)
	if !ok || len(digits) != timeDigits+entropyDigits || strings.Trim(digits, crockford) != "" {
		return time.Time{}, fmt.Errorf("malformed run id %.40q: want RID- and 15 upper-case base-32 characters", id)
	}
	var millis int64
	for _, digit := range digits[:timeDigits] {
		millis = millis*32 + int64(strings.IndexRune(crockford, digit))
	}
	return time.UnixMilli(millis), nil
}
