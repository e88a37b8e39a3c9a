package store

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.etcd.io/bbolt"

	"dosd/client"
	"dosd/internal/statedir"
	"dosd/lease"
)

// running is an open store with its writer.
type running struct {
	*Store
	*Contents
	// stop returns the writer's error.
	stop func() error
}

func start(t *testing.T, dir statedir.Dir) running {
	t.Helper()
	s, contents, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	written := make(chan error, 1)
	go func() { written <- s.Write(ctx, func() time.Duration { return contents.Clock + time.Minute }) }()
	return running{s, contents, func() error {
		cancel()
		defer s.Close()
		return <-written
	}}
}

func (r running) grant(t *testing.T, owner string) (lease.Token, error) {
	t.Helper()
	token, err := r.NextToken()
	if err != nil {
		t.Fatal(err)
	}
	var batch Batch
	batch.PutLease(&lease.Lease{Token: token, Repo: "/shop/.git", Holder: lease.Holder{Owner: owner}, Claim: lease.Claim{Region: lease.OneFile(owner + ".go")}})
	batch.Append(client.Event{At: time.Now(), Repo: "/shop/.git", Kind: "lease.granted", Owner: owner})
	return token, r.Submit(&batch).Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filled returns a stopped store with that many leases, and the last token.
func filled(t *testing.T, leases int) (dir statedir.Dir, last lease.Token) {
	dir = statedir.Dir(t.TempDir())
	r := start(t, dir)
	for i := range leases {
		var err error
		last, err = r.grant(t, fmt.Sprint("owner", i))
		must(t, err)
	}
	must(t, r.stop())
	return dir, last
}

func TestReopens(t *testing.T) {
	dir, last := filled(t, 3)
	r := start(t, dir)
	defer r.stop() //nolint:errcheck // the reading is what is tested
	next, err := r.grant(t, "next")
	must(t, err)
	if len(r.Leases) != 3 || !r.Leases[2].Region.Covers("owner2.go") || r.Gap != nil || r.Clock != time.Minute || next <= last {
		t.Fatalf("got %d leases, gap %v, clock %v, token %d after %d", len(r.Leases), r.Gap, r.Clock, next, last)
	}
}

// However the file is harmed, the store opens, tokens rise, and no lease goes missing in silence.
func TestDamageIsNeverSilent(t *testing.T) {
	const leases = 120
	dir, last := filled(t, leases)
	whole, err := os.ReadFile(dir.File(fileName))
	must(t, err)
	fence, err := os.ReadFile(dir.File(fenceName))
	must(t, err)
	page, random, gaps := os.Getpagesize(), rand.New(rand.NewPCG(5, 6)), 0
	for i := range 2 * len(whole) / page {
		harmed, at := bytes.Clone(whole), i/2*page
		if i%2 == 0 {
			clear(harmed[at : at+page])
		} else {
			harmed = harmed[:at+random.IntN(2)*100]
		}
		dir := statedir.Dir(t.TempDir())
		must(t, os.WriteFile(dir.File(fileName), harmed, 0o600))
		must(t, os.WriteFile(dir.File(fenceName), fence, 0o600))

		r := start(t, dir)
		token, err := r.grant(t, "next")
		if _, readErr := r.Events(t.Context(), EventFilter{Repo: "/shop/.git", Limit: 1000}); err != nil || readErr != nil {
			_ = r.stop() // damage found while running stops one daemon, and the next starts afresh
			r = start(t, dir)
			token, err = r.grant(t, "again")
		}
		must(t, err)
		must(t, r.stop())
		if token <= last || len(r.Leases) < leases && r.Gap == nil {
			t.Fatalf("case %d: token %d after %d; %d leases and gap %v", i, token, last, len(r.Leases), r.Gap)
		}
		if aside, _ := filepath.Glob(dir.File("*.damaged-*")); r.Gap != nil {
			if gaps++; len(aside) != 1 && len(harmed) > 0 {
				t.Fatalf("case %d: %v was set aside", i, aside)
			}
		}
	}
	if gaps == 0 {
		t.Fatal("no harm was noticed")
	}
}

func TestRestoredBackupIsNoticed(t *testing.T) {
	dir, _ := filled(t, 1)
	r, backup := start(t, dir), filepath.Join(t.TempDir(), "backup.db")
	_, err := r.Backup(backup)
	must(t, err)
	if _, err := r.Backup(backup); err == nil {
		t.Fatal("a backup overwrote a file")
	}
	lost, err := r.grant(t, "later")
	must(t, err)
	must(t, r.stop())

	must(t, os.Rename(backup, dir.File(fileName)))
	r = start(t, dir)
	next, err := r.grant(t, "next")
	must(t, err)
	must(t, r.stop())
	if len(r.Leases) != 1 || !r.NewGap || r.Gap.Before <= lost || next <= lost {
		t.Fatalf("got %d leases, gap %+v, token %d after %d", len(r.Leases), r.Gap, next, lost)
	}
}

func TestNothingIsGrantedOnceTheFileIsGone(t *testing.T) {
	dir, _ := filled(t, 1)
	r := start(t, dir)
	must(t, os.Remove(dir.File(fileName)))
	if _, err := r.grant(t, "lost"); err == nil || r.stop() == nil || r.Submit(&Batch{}).Wait() == nil {
		t.Fatal("a write to a deleted store was acknowledged")
	}
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	dir, _ := filled(t, 1)
	db, err := bbolt.Open(dir.File(fileName), 0o600, nil)
	must(t, err)
	must(t, db.Update(func(tx *bbolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, number(Format+1)) }))
	must(t, db.Close())
	before, _ := os.ReadFile(dir.File(fileName))
	_, _, err = Open(dir)
	if after, _ := os.ReadFile(dir.File(fileName)); err == nil || !strings.Contains(err.Error(), "SCHEMA_UNREADABLE") || !bytes.Equal(before, after) {
		t.Fatalf("got %v, or the file changed", err)
	}
}

func TestEventsExpire(t *testing.T) {
	r := start(t, statedir.Dir(t.TempDir()))
	defer r.stop() //nolint:errcheck // the reading is what is tested
	const count = 2*eventsPerTx + 500
	epoch := time.Now().Add(-count * time.Second)
	var batch Batch
	for i := range count {
		batch.Append(client.Event{At: epoch.Add(time.Duration(i) * time.Second), Repo: "a", Kind: "test", RunID: fmt.Sprint("run", i%2)})
	}
	r.Submit(&batch)
	must(t, r.Flush())
	remaining := func(filter EventFilter) int {
		filter.Limit = count
		events, err := r.Events(t.Context(), filter)
		must(t, err)
		return len(events)
	}
	if all, one, other := remaining(EventFilter{Repo: "a"}), remaining(EventFilter{RunID: "run1"}), remaining(EventFilter{Repo: "b"}); all != count || one != count/2 || other != 0 {
		t.Fatalf("got %d, %d and %d events", all, one, other)
	}
	must(t, r.ExpireEvents(t.Context(), epoch.Add((count-1000)*time.Second), count))
	byAge := remaining(EventFilter{Repo: "a"})
	must(t, r.ExpireEvents(t.Context(), epoch, 10))
	if byCount := remaining(EventFilter{Repo: "a"}); byAge != 1000 || byCount != 10 {
		t.Fatalf("kept %d by age and %d by count", byAge, byCount)
	}
}

// The fixture holds the records of a format 1 store, by bucket and key. Every
// later version must read all that is in them.
func TestFormat1OpensWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/format1.json")
	must(t, err)
	var fixture map[string][]json.RawMessage
	must(t, json.Unmarshal(text, &fixture))
	dir := statedir.Dir(t.TempDir())
	db, err := bbolt.Open(dir.File(fileName), 0o600, nil)
	must(t, err)
	must(t, db.Update(func(tx *bbolt.Tx) error {
		for name, records := range fixture {
			bucket, _ := tx.CreateBucket([]byte(name))
			for i, record := range records {
				must(t, bucket.Put(number(uint64(i)), record))
			}
		}
		meta, _ := tx.CreateBucket([]byte("meta"))
		return meta.Put([]byte("format"), number(1))
	}))
	must(t, db.Close())

	r := start(t, dir)
	defer r.stop() //nolint:errcheck // the reading is what is tested
	events, err := r.Events(t.Context(), EventFilter{Repo: "/shop/.git", Limit: 10})
	must(t, err)
	for name, read := range map[string]any{
		"leases": r.Leases, "losses": r.Losses, "runs": r.Runs, "activity": []any{r.Activity[string(number(0))]}, "events": events,
	} {
		if diff := cmp.Diff(generic(t, fixture[name]), generic(t, read)); diff != "" {
			t.Errorf("%s (-stored +read):\n%s", name, diff)
		}
	}
}

func generic(t *testing.T, value any) (decoded any) {
	text, err := json.Marshal(value)
	must(t, err)
	must(t, json.Unmarshal(text, &decoded))
	return decoded
}
