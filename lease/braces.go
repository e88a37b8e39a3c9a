package lease

import (
	"errors"
	"fmt"
	"strings"
)

// expandBraces returns every alternative of a glob. As in a shell, braces
// without a comma are ordinary characters.
func expandBraces(glob string) ([]string, error) {
	expanded := []string{""}
	for {
		start, end, options, err := firstGroup(glob)
		if err != nil {
			return nil, err
		}
		if options == nil {
			return product(expanded, glob, []string{""}), nil
		}
		var inner []string
		for _, option := range options {
			more, err := expandBraces(option)
			if err != nil {
				return nil, err
			}
			if inner = append(inner, more...); len(inner)*len(expanded) > MaxAlternatives {
				return nil, fmt.Errorf("it has more than the limit of %d brace alternatives", MaxAlternatives)
			}
		}
		expanded, glob = product(expanded, glob[:start], inner), glob[end+1:]
	}
}

func product(heads []string, middle string, tails []string) []string {
	joined := make([]string, 0, len(heads)*len(tails))
	for _, head := range heads {
		for _, tail := range tails {
			joined = append(joined, head+middle+tail)
		}
	}
	return joined
}

// firstGroup finds the leftmost pair of braces that holds a comma of its own.
func firstGroup(glob string) (start, end int, options []string, err error) {
	type opened struct {
		at       int
		hasComma bool
	}
	var stack []opened
	start = -1
	for i := range syntaxBytes(glob) {
		top := len(stack) - 1
		switch {
		case glob[i] == '{':
			stack = append(stack, opened{at: i})
		case top < 0:
		case glob[i] == ',':
			stack[top].hasComma = true
		case glob[i] == '}':
			if stack[top].hasComma && (start < 0 || stack[top].at < start) {
				start, end = stack[top].at, i
			}
			stack = stack[:top]
		}
	}
	switch {
	case len(stack) > 0:
		return 0, 0, nil, errors.New(`a "{" is never closed`)
	case start < 0:
		return 0, 0, nil, nil
	}
	return start, end, SplitGlobs(glob[start+1 : end]), nil
}

// SplitGlobs splits a list of globs at the commas that lie outside braces and classes.
func SplitGlobs(list string) []string {
	var globs []string
	depth, from := 0, 0
	for i := range syntaxBytes(list) {
		switch {
		case list[i] == '{':
			depth++
		case list[i] == '}' && depth > 0:
			depth--
		case list[i] == ',' && depth == 0:
			globs, from = append(globs, list[from:i]), i+1
		}
	}
	return append(globs, list[from:])
}

// syntaxBytes yields the offsets of the bytes that are neither escaped nor in a class.
func syntaxBytes(glob string) func(func(int) bool) {
	return func(yield func(int) bool) {
		lastBracket := strings.LastIndexByte(glob, ']')
		for i := 0; i < len(glob); i++ {
			if glob[i] == '\\' {
				i++
			} else if length := classLength(glob[i:max(i, lastBracket+1)]); length > 0 {
				i += length - 1
			} else if !yield(i) {
				return
			}
		}
	}
}
