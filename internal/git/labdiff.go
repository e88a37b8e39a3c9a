package git

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Entry is a file in a tree. The zero Entry is no file.
type Entry struct{ Mode, Blob string }

// IsLink reports whether the file is a symlink.
func (e Entry) IsLink() bool { return e.Mode == "120000" }

// IsExecutable reports whether the file may be run.
func (e Entry) IsExecutable() bool { return e.Mode == "100755" }

// Change is a file that differs between two trees.
type Change struct {
	Path     string
	Old, New Entry
}

func treeDiffArgs(from, to string, paths []string, options ...string) []string {
	args := slices.Concat([]string{"diff-tree", "-r", "--no-renames"}, options, []string{from, to, "--"})
	for _, path := range paths {
		args = append(args, ":(literal)"+path)
	}
	return args
}

// Changes lists the files that differ between two trees.
func (p Private) Changes(ctx context.Context, from, to string) (changes []Change, err error) {
	if from == to {
		return nil, nil
	}
	out, err := p.repo().Output(ctx, treeDiffArgs(from, to, nil, "-z", "--raw")...)
	if err != nil {
		return nil, err
	}
	entry := func(mode, blob string) Entry {
		if mode == "000000" {
			return Entry{}
		}
		return Entry{mode, blob}
	}
	for pair := range slices.Chunk(SplitNames(out), 2) {
		fields := strings.Fields(pair[0][1:])
		changes = append(changes, Change{Path: pair[1], Old: entry(fields[0], fields[2]), New: entry(fields[1], fields[3])})
	}
	return changes, nil
}

// Stat is how much one file differs.
type Stat struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary,omitempty"`
}

// Stats counts the lines that differ between two trees, at or beneath paths if any are given.
func (p Private) Stats(ctx context.Context, from, to string, paths []string) ([]Stat, error) {
	out, err := p.repo().Output(ctx, treeDiffArgs(from, to, paths, "-z", "--numstat")...)
	if err != nil {
		return nil, err
	}
	stats := []Stat{}
	for _, entry := range SplitNames(out) {
		fields := strings.SplitN(entry, "\t", 3)
		added, notCounted := strconv.Atoi(fields[0])
		deleted, _ := strconv.Atoi(fields[1])
		stats = append(stats, Stat{Path: fields[2], Added: added, Deleted: deleted, Binary: notCounted != nil})
	}
	return stats, nil
}

// stream has read take as much of a command's output as it wants.
func (p Private) stream(ctx context.Context, input string, args []string, read func(*bufio.Reader) (whole bool, err error)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := p.repo().Command(ctx, args...)
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	whole, err := read(bufio.NewReader(out))
	if !whole {
		stop()
	}
	if exit := cmd.Wait(); whole {
		return failure(ctx, args[0], complaint.Bytes(), exit)
	}
	return err
}

// Patch returns the first limit bytes of the patch between two trees, and whether that is all of it.
func (p Private) Patch(ctx context.Context, from, to string, paths []string, limit int) (patch string, whole bool, err error) {
	err = p.stream(ctx, "", treeDiffArgs(from, to, paths, "--patch"), func(out *bufio.Reader) (bool, error) {
		text, err := io.ReadAll(io.LimitReader(out, int64(limit)+1))
		patch, whole = string(text[:min(len(text), limit)]), len(text) <= limit
		return whole, err
	})
	return patch, whole, err
}

// ReadNew calls use with each change's new content, in order. It must read all size bytes.
func (p Private) ReadNew(ctx context.Context, changes []Change, use func(c Change, content io.Reader, size int64) error) error {
	var blobs strings.Builder
	for _, c := range changes {
		blobs.WriteString(c.New.Blob + "\n")
	}
	return p.stream(ctx, blobs.String(), []string{"cat-file", "--batch=%(objectsize)"}, func(out *bufio.Reader) (bool, error) {
		for _, c := range changes {
			var size int64
			if _, err := fmt.Fscanln(out, &size); err != nil {
				return false, fmt.Errorf("git cat-file did not give the content of %s: %w", c.Path, err)
			}
			if err := use(c, io.LimitReader(out, size), size); err != nil {
				return false, err
			}
			if _, err := out.Discard(len("\n")); err != nil {
				return false, err
			}
		}
		return true, nil
	})
}
