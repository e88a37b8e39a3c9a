// Package memory reads an agent's saved memories and gathers the facts by which
// package recall judges them. It writes nothing.
package memory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dosd/internal/git"
	"dosd/internal/workspace"
	"dosd/kernel/recall"
)

// ErrNotFound is wrapped by the error for a memory or a store that does not exist.
var ErrNotFound = errors.New("not found")

// indexName is the store's table of contents, which is not a memory.
const indexName = "MEMORY.md"

// Recall rechecks one memory: the file at name, or else name[.md] in the store.
// An empty store means Claude Code's for the workspace. Relative paths start
// at ws.Dir, and repo is nil outside a repository.
func Recall(ctx context.Context, repo *git.Repo, ws workspace.Workspace, name, store string) (recall.Result, error) {
	path, err := locate(ws, name, store)
	if err != nil {
		return recall.Result{}, err
	}
	n, err := readNote(path)
	if err != nil {
		return recall.Result{}, err
	}
	return newProber(repo, ws).check(ctx, n)
}

// VerifyAll rechecks every memory in the store, and returns the stale ones first.
// A memory that cannot be read is reported as unverifiable, with the cause.
func VerifyAll(ctx context.Context, repo *git.Repo, ws workspace.Workspace, store string) ([]recall.Result, error) {
	dir, err := storeDir(ws, store)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("memory store: %w", err)
	}
	prober := newProber(repo, ws)
	results := []recall.Result{}
	for _, entry := range entries {
		name := entry.Name()
		// Editors and macOS leave dot files beside the real ones.
		if entry.IsDir() || name == indexName || name[0] == '.' || !strings.EqualFold(filepath.Ext(name), ".md") {
			continue
		}
		n, err := readNote(filepath.Join(dir, name))
		if err != nil {
			results = append(results, recall.Unreadable(stem(name), err))
			continue
		}
		result, err := prober.check(ctx, n)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	recall.SortStaleFirst(results)
	return results, nil
}

func locate(ws workspace.Workspace, name, store string) (string, error) {
	if name == "" {
		return "", errors.New("name the memory to recall")
	}
	if path := absolute(ws, name); isFile(path) {
		return path, nil
	}
	dir, err := storeDir(ws, store)
	if err != nil {
		return "", fmt.Errorf("memory %q is not a file, and %w", name, err)
	}
	for _, path := range []string{filepath.Join(dir, name), filepath.Join(dir, name+".md")} {
		if isFile(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("memory %q %w in %s", name, ErrNotFound, dir)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
