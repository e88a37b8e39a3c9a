package lab

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// The limits on what is recorded.
const (
	MaxNameBytes = 64
	// MaxTextBytes bounds one label, problem, hypothesis, reason or other free text.
	MaxTextBytes    = 4096
	MaxCommandBytes = 16 << 10
	// MaxListed bounds a decision's lists, and a diagnosis's globs.
	MaxListed = 32
	// MaxForks bounds the forks of one repository that exist at once.
	MaxForks = 64
)

// CheckForkName refuses a name that could not be a directory's, or would be read as something else.
func CheckForkName(name string) error {
	plain := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	odd := func(r rune) bool { return !plain(r) && !strings.ContainsRune("._-", r) }
	if strings.IndexFunc(name, plain) != 0 || strings.ContainsFunc(name, odd) || len(name) > MaxNameBytes {
		return fmt.Errorf("fork name %.80q must start with a letter or digit, hold only those and . _ -, and have at most %d bytes", name, MaxNameBytes)
	}
	return CheckLabel(name)
}

// Here stands for the caller's files as they are now, wherever a record could be named.
const Here = "."

// CheckLabel refuses a label that could not be looked up.
func CheckLabel(label string) error {
	if label == Here || Number(label) != 0 {
		return fmt.Errorf("%q would be taken for an id; choose another name", label)
	}
	return CheckTexts("label", label)
}

// CheckTexts refuses free text that is too long, or too much of it.
func CheckTexts(what string, texts ...string) error {
	if len(texts) > MaxListed {
		return fmt.Errorf("%s is given %d times; the limit is %d", what, len(texts), MaxListed)
	}
	for _, text := range texts {
		if len(text) > MaxTextBytes {
			return fmt.Errorf("%s %.40q… has %d bytes; the limit is %d", what, text, len(text), MaxTextBytes)
		}
	}
	return nil
}

// Check refuses a recipe that has no command, or is too long to record.
func (r Recipe) Check() error {
	if len(r.Command) == 0 {
		return errors.New("the command is empty")
	}
	if size := len(strings.Join(slices.Concat(r.Command, r.Setup), " ")); size > MaxCommandBytes {
		return fmt.Errorf("the command has %d bytes; the limit is %d, so put it in a script", size, MaxCommandBytes)
	}
	return nil
}
