package git

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// BlobID returns the id that git gives content in the repository that has the object id like.
func BlobID(content []byte, like string) string {
	digest := sha1.New()
	if len(like) == hex.EncodedLen(sha256.Size) {
		digest = sha256.New()
	}
	fmt.Fprintf(digest, "blob %d\x00", len(content))
	digest.Write(content)
	return hex.EncodeToString(digest.Sum(nil))
}
