package shell

import (
	"path"
	"slices"
	"strings"
)

// writerFor returns what records the effects of a program, or nil if it is not known to have any.
func writerFor(name string) func(call) {
	switch name {
	case "git":
		return git
	case "gh":
		return gh
	case "rm", "unlink", "rmdir", "trash", "trash-put":
		return remove
	case "mkdir":
		return mkdir
	case "cp", "install", "mv", "ln":
		return transfer
	case "rsync":
		return rsync
	case "tee", "sponge":
		return tee
	case "touch", "truncate", "shred", "dos2unix", "unix2dos", "chmod":
		return modify
	case "sed", "gsed", "perl", "ruby", "awk", "gawk", "yq", "sd", "ed":
		return editInPlace
	case "dd", "sort", "shuf", "iconv", "pandoc", "uniq", "curl", "wget", "tar", "gzip", "gunzip":
		return produce
	case "patch":
		return patch
	case "apply_patch", "applypatch":
		return applyPatch
	case "find":
		return findFiles
	case "python", "python3":
		return pythonModule
	}
	if _, ok := formatterFor(name); ok {
		return format
	}
	return nil
}

func remove(c call) {
	o := parse(c.args, "r|R|recursive d|dir")
	recursive := o.has("recursive") || strings.HasPrefix(c.name, "trash")
	if !recursive && !o.has("dir") && c.name != "rmdir" {
		c.writeFiles(c.s, o.operands, unlinks)
		return
	}
	how := unlinks
	how.Tree = recursive
	for _, word := range o.operands {
		if base := path.Base(word); base != "." && base != ".." { // rm refuses these
			c.write(c.s, word, how)
		}
	}
}

func mkdir(c call) {
	for _, word := range parse(c.args, "m|mode=").operands {
		c.makeDir(c.s.abs(word))
	}
}

func tee(c call) {
	o := parse(c.args, "a|append")
	c.writeFiles(c.s, o.operands, edits)
	for _, word := range o.operands {
		c.fill(sink{path: c.s.abs(word), appends: o.has("append")}, c.stdin)
	}
}

// modify covers the programs that change each file they are given.
func modify(c call) {
	var files []string
	switch c.name {
	case "touch":
		files = parse(c.args, "d|date= r|reference= t= time=").operands
	case "chmod":
		o := parse(c.args, "R|recursive reference=")
		files = o.operands
		if !o.has("reference", "r", "w", "x") { // a mode such as -x reads as an option
			files = after(1, files)
		}
	default:
		files = parse(c.args, "s|size= r|reference= n|iterations=").operands
	}
	c.writeFiles(c.s, files, edits)
}

func editInPlace(c call) {
	var o options
	var inPlace, scriptFirst bool
	switch c.name {
	case "sed", "gsed":
		args := c.args
		if i := slices.Index(args, "-i"); i >= 0 && len(args) > i+1 && isBackupSuffix(args[i+1]) {
			args = slices.Delete(slices.Clone(args), i+1, i+2)
		}
		o = parse(args, "i|in-place? e|expression= f|file= l|line-length=")
		inPlace, scriptFirst = o.has("in-place"), !o.has("expression", "file")
	case "perl", "ruby":
		o = parse(c.args, "+i? E|e= I= M? m? F? C? x? r=")
		inPlace, scriptFirst = o.has("i"), !o.has("e")
	case "awk", "gawk":
		o = parse(c.args, "+i|include= f|file= e|source= v|assign= F|field-separator=")
		inPlace = slices.ContainsFunc(o.values("include"), func(library string) bool { return strings.HasPrefix(library, "inplace") })
		if !o.has("file", "source") {
			o.operands = after(1, o.operands)
		}
		o.operands = slices.DeleteFunc(o.operands, func(word string) bool { return strings.Contains(word, "=") })
	case "yq":
		o = parse(c.args, "i|in-place|inplace o|output-format= p|input-format= I|indent= from-file=")
		if slices.Contains([]string{"e", "eval", "ea", "eval-all"}, first(o.operands)) {
			o.operands = o.operands[1:]
		}
		if !o.has("from-file") {
			o.operands = after(1, o.operands)
		}
		inPlace, o.operands = o.has("inplace"), []string{first(o.operands)}
	case "sd":
		o = parse(c.args, "p|preview f|flags= n|max-replacements=")
		inPlace, o.operands = !o.has("preview"), after(2, o.operands)
	case "ed":
		o = parse(c.args, "p|prompt=")
		inPlace = strings.Contains(c.stdin, "\nw\n") || strings.Contains(c.stdin, "\nwq\n")
	}
	if scriptFirst {
		o.operands = after(1, o.operands)
	}
	if inPlace {
		c.writeFiles(c.s, o.operands, edits)
	}
}

// isBackupSuffix reports whether the word after -i is BSD sed's separate suffix and no script.
func isBackupSuffix(word string) bool {
	return word == "" || word[0] == '.' && !strings.Contains(word, "/")
}

// produce covers the programs whose output file is an option or has a place of its own.
func produce(c call) {
	s := c.s
	var files []string
	switch c.name {
	case "dd":
		for _, arg := range c.args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				files = append(files, file)
			}
		}
	case "uniq":
		files = after(1, parse(c.args, "f|skip-fields= s|skip-chars= w|check-chars=").operands)
	case "curl":
		o := parse(c.args, "o|output= O|remote-name output-dir= url= X|request= H|header= d|data= u|user= A= e= F|form= T= b= c= w= m= x= K= D= r= C=")
		s, files = s.within(o.value("output-dir")), o.values("output")
		for _, url := range append(o.operands, o.values("url")...) {
			if _, rest, ok := strings.Cut(url, "://"); ok && o.has("remote-name") && strings.Contains(rest, "/") {
				rest, _, _ = strings.Cut(rest, "?")
				files = append(files, rest[strings.LastIndexByte(rest, '/')+1:])
			}
		}
	case "wget":
		files = parse(c.args, "O|output-document= o= P= U= T= t=").values("output-document")
	case "tar":
		args := c.args
		if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
			args = append([]string{"-" + args[0]}, args[1:]...)
		}
		if o := parse(args, "c|create r|append u|update f|file= C= T= X= I="); o.has("create", "append", "update") {
			files = o.values("file")
		}
	case "gzip", "gunzip":
		gzip(c)
	default:
		files = parse(c.args, "o|output= t= k= f? S? T=").values("output")
	}
	c.writeFiles(s, files, edits)
}

func gzip(c call) {
	o := parse(c.args, "c|stdout d|decompress k|keep l|list t|test S|suffix=")
	if o.has("stdout", "list", "test", "suffix") {
		return
	}
	for _, file := range o.operands {
		if file == "-" || c.isDir(c.s.abs(file)) {
			continue
		}
		if !o.has("keep") {
			c.write(c.s, file, unlinks)
		}
		if c.name == "gunzip" || o.has("decompress") {
			c.write(c.s, strings.TrimSuffix(file, ".gz"), edits)
		} else {
			c.write(c.s, file+".gz", edits)
		}
	}
}

// findFiles sees a write only where find picks every file, since it does not search.
func findFiles(c call) {
	args := c.args
	for slices.Contains([]string{"-H", "-L", "-P"}, first(args)) {
		args = args[1:]
	}
	var roots []string
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "(" && args[0] != "!" {
		roots, args = append(roots, args[0]), args[1:]
	}
	if roots == nil {
		roots = []string{"."}
	}
	everything := true
	deletes := func() {
		if !everything {
			c.giveUp()
			return
		}
		for _, root := range roots {
			c.write(c.s, root, unlinksTree)
		}
	}
	for len(args) > 0 && c.spend(&c.fields, len(roots)) {
		switch test := args[0] + " " + first(args[1:]); {
		case test == "-type f" || test == "-mindepth 1":
			args = args[1:]
		case args[0] == "-depth" || args[0] == "-print" || args[0] == "-xdev":
		case args[0] == "-delete":
			deletes()
		case args[0] == "-exec" || args[0] == "-execdir":
			end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" })
			if end < 0 {
				return
			}
			command := args[1:end]
			if first(command) == "rm" && slices.Contains(command, "{}") {
				deletes()
			}
			inner := c
			inner.setting = setting{stdin: unknown}
			if args[0] == "-execdir" {
				inner.s = c.s.within(unknown)
			}
			inner.runWith(command, "{}", unknown)
			args, everything = args[end:], false
		default:
			everything = false
		}
		args = args[1:]
	}
}
