package recall

import (
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	for _, tc := range []struct {
		file, text, token string
		want              Occurrence
	}{
		{"a.py", "import yaml\n", "import yaml", InCode},
		{"a.py", "import yamlish\n", "import yaml", Nowhere},
		{"a.py", "x = 1  # import yaml\n", "import yaml", OnlyInComment},
		{"a.py", "'''\nimport yaml\n'''\n", "import yaml", OnlyInComment},
		{"a.py", "x = 'import yaml'\n", "import yaml", Respelled},
		{"a.py", "from a import (\n  b,\n  c,\n)\n", "from a import c", InCode},
		{"a.py", "from a import (\n  b,\n  # c,\n)\nc = 1\n", "from a import c", Nowhere},
		{"a.py", "x = '#'; run()\n", "run()", InCode},
		{"a.py", "add('--force')", "--force", InCode},
		{"a.py", "add('--force-push')", "--force", Nowhere},
		{"a.py", "print('--force is gone')", "--force", WithinString},
		{"a.go", "import (\n\t\"fmt\"\n\t\"os\"\n)\n", `import "os"`, InCode},
		{"a.go", "import \"net/http\"\n", "net/http", InCode},
		{"a.go", "flags.Bool(\"dry-run\", false)", "--dry-run", WithinString},
		{"a.go", "/* func Old() */ // Old\n", "Old", OnlyInComment},
		{"a.go", "u := `/*`; Old()", "func Old(ctx)", InCode},
		{"a.go", "func (c *Conn) Close() {}", "Conn.Close", Respelled},
		{"a.rs", "struct A { dry_run: bool }", "--dry-run", Respelled},
		{"a.rs", "fn f<'a>(x: &'a str) { g('\"') } // old\n", "old", OnlyInComment},
		{"a.rs", "use std::{fs, io};", "use std::io", InCode},
		{"a.ts", "import { a, b } from \"c\";", "import { b } from 'c'", InCode},
		{"a.js", "x = /a\\/*/; run()", "run", InCode},
		{"a.tsx", "<p>Don't see http://x</p>{run()}", "run", InCode},
		{"a.c", "#include <stdio.h>\n", "#include <stdio.h>", InCode},
		{"a.sh", "n=${#list} run # old\n", "run", InCode},
		{"a.sh", "n=${#list} run # old\n", "old", OnlyInComment},
		{"Makefile", "# old\n", "old", OnlyInComment},
		{"a.rb", "x\n=begin\nold\n=end\n", "old", OnlyInComment},
		{"a.sql", "select 1 -- old\n", "old", OnlyInComment},
		{"a.lua", "--[[\nold\n]] run()", "old", OnlyInComment},
		{"a.html", "<!-- old -->", "old", OnlyInComment},
		{"a.md", "# old\n", "old", InCode},
	} {
		if got := NewSourceFile(tc.file, tc.text).Find(tc.token).Occurrence; got != tc.want {
			t.Errorf("%q in %s %q: occurrence %d, want %d", tc.token, tc.file, tc.text, got, tc.want)
		}
	}
}

func TestFindGivesTheLineOfTheCode(t *testing.T) {
	if got := NewSourceFile("a.go", "// Run runs.\r\n\r\nfunc Run() {}").Find("Run()"); got != (Sighting{InCode, 3}) {
		t.Errorf("got %+v", got)
	}
}

func FuzzFind(f *testing.F) {
	f.Add("a.py", "from a import (b) # '''\n\\", "from a import b")
	f.Add("a.rs", "r#\"--x\"# /* '\"", "--x")
	f.Fuzz(func(t *testing.T, name, text, token string) {
		got := NewSourceFile(name, text).Find(token)
		if (got.Occurrence == Nowhere) != (got.Line == 0) || got.Line > 1+strings.Count(text, "\n") {
			t.Fatalf("impossible sighting %+v", got)
		}
	})
}
