package recall

import (
	"bytes"
	"path"
	"strings"
)

// region says what a byte of a source file is part of.
type region byte

const (
	inCode region = iota
	inString
	inComment
)

// enclosure is one kind of comment or string.
type enclosure struct {
	open, close string
	region      region
	// escapes is set if a backslash hides the next byte.
	escapes bool
	// oneLine is set if an opening without its closing on the same line opens
	// nothing, as with a Rust lifetime or an apostrophe in markup.
	oneLine bool
	// spaced is set if the opening counts only after white space, unlike the # in ${#list}.
	spaced bool
}

// syntaxOf returns a file's comments and strings, longer openings first. A file
// of no known family has none, so all of its text counts.
func syntaxOf(name string) []enclosure {
	line := func(open string) enclosure { return enclosure{open: open, close: "\n", region: inComment} }
	block := func(open, closing string) enclosure { return enclosure{open: open, close: closing, region: inComment} }
	var (
		hash     = enclosure{open: "#", close: "\n", region: inComment, spaced: true}
		double   = enclosure{open: `"`, close: `"`, region: inString, escapes: true, oneLine: true}
		single   = enclosure{open: "'", close: "'", region: inString, escapes: true, oneLine: true}
		triple   = enclosure{open: `"""`, close: `"""`, region: inString}
		backtick = enclosure{open: "`", close: "`", region: inString}
		slashes  = line("//")
		stars    = block("/*", "*/")
		markup   = block("<!--", "-->")
	)
	family := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	if family == "" {
		family = strings.ToLower(path.Base(name))
	}
	switch family {
	case "py", "pyi", "bzl":
		return []enclosure{block(`"""`, `"""`), block("'''", "'''"), line("#"), double, single}
	case "go":
		return []enclosure{slashes, stars, backtick, double, single}
	case "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro":
		backtick.escapes = true
		return []enclosure{slashes, stars, markup, backtick, double, single}
	case "rs":
		double.oneLine = false
		return []enclosure{slashes, stars, {open: `r#"`, close: `"#`, region: inString}, {open: `'"`, close: "'", region: inString}, double}
	case "c", "h", "cc", "cpp", "cxx", "hpp", "hh", "m", "mm", "java", "kt", "kts", "scala", "groovy", "gradle",
		"cs", "swift", "dart", "zig", "proto", "sol", "jsonc", "scss", "less", "mod":
		return []enclosure{slashes, stars, triple, double, single}
	case "php", "tf", "hcl":
		return []enclosure{slashes, stars, {open: "# ", close: "\n", region: inComment}, double, single}
	case "css":
		return []enclosure{stars, double, single}
	case "rb", "rake", "gemspec", "gemfile", "rakefile":
		return []enclosure{block("\n=begin", "\n=end"), hash, double, single}
	case "sh", "bash", "zsh", "pl", "pm", "r", "jl", "ex", "exs", "nim", "nix", "ps1", "yaml", "yml", "toml", "cfg", "conf",
		"cmake", "mk", "graphql", "properties", "makefile", "dockerfile", "justfile", "gitignore", "env":
		return []enclosure{hash, triple, double, single}
	case "ini":
		return []enclosure{hash, {open: ";", close: "\n", region: inComment, spaced: true}}
	case "sql":
		return []enclosure{line("--"), stars, double, single}
	case "lua":
		return []enclosure{block("--[[", "]]"), line("--"), double, single}
	case "hs", "elm":
		return []enclosure{block("{- ", "-}"), line("--"), double}
	case "clj", "cljs", "el", "lisp", "scm":
		return []enclosure{line(";"), double}
	case "erl", "hrl":
		return []enclosure{line("%"), double}
	case "ml", "mli":
		return []enclosure{block("(*", "*)"), double}
	case "html", "htm", "xml", "csproj", "svg":
		return []enclosure{markup}
	}
	return nil
}

// regions returns the region of each byte of text.
func regions(name, text string) []region {
	syntax := syntaxOf(name)
	found := make([]region, len(text))
	// unclosed[k] is where the last failed search for a closing of syntax[k]
	// ended, so that a long line of openings is not scanned once for each.
	unclosed := make([]int, len(syntax))
	for i := 0; i < len(text); {
		next := i + 1
		if text[i] == '\\' {
			next++ // as in the regular expression /\/*/
		}
		for k, e := range syntax {
			if i < unclosed[k] || !e.opensAt(text, i) {
				continue
			}
			end, closed := e.end(text, i+len(e.open))
			if !closed {
				unclosed[k] = end
				continue
			}
			for next = i; next < end; next++ {
				found[next] = e.region
			}
			break
		}
		i = next
	}
	return found
}

func (e enclosure) opensAt(text string, i int) bool {
	if text[i] != e.open[0] || !strings.HasPrefix(text[i:], e.open) {
		return false
	}
	afterURLScheme := e.open == "//" && i > 0 && text[i-1] == ':'
	return !afterURLScheme && (!e.spaced || i == 0 || bytes.IndexByte([]byte(" \t\r\n"), text[i-1]) >= 0)
}

// end returns the index after the closing that matches an opening, or where the search stopped.
func (e enclosure) end(text string, from int) (end int, closed bool) {
	for i := from; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], e.close):
			return i + len(e.close), true
		case e.oneLine && text[i] == '\n':
			return i, false
		case e.escapes && text[i] == '\\':
			i++
		}
	}
	return len(text), e.close == "\n"
}
