package wiring

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

// node is a value in a [document]. The zero node is an absent value, which can
// be read but not changed. A node is good until its parent gains or loses a child.
type node struct {
	doc   *document
	value *hujson.Value
	// lead holds the comments and space before the node: it is the value, or a member's name.
	lead *hujson.Value
	name string
	// ownLine is true if the node starts a line, and indent is that line's indentation.
	ownLine bool
	indent  string
}

func (n node) kind() hujson.Kind {
	if n.value == nil {
		return 0
	}
	return n.value.Value.Kind()
}

// text returns a string's value, another literal's JSON, or "".
func (n node) text() string {
	if n.value != nil {
		if literal, ok := n.value.Value.(hujson.Literal); ok {
			return literal.String()
		}
	}
	return ""
}

func (n node) children() []node {
	var children []node
	adopt := func(lead, value *hujson.Value, name string) {
		child := node{doc: n.doc, value: value, lead: lead, name: name, indent: n.indent}
		if _, last := splitLastLine(lead.BeforeExtra); last != nil {
			last = bytes.TrimLeft(last, "\r\n")
			child.ownLine, child.indent = true, string(last[:len(last)-len(bytes.TrimLeft(last, " \t"))])
		}
		children = append(children, child)
	}
	switch n.kind() {
	case '{':
		members := n.value.Value.(*hujson.Object).Members
		for i := range members {
			adopt(&members[i].Name, &members[i].Value, members[i].Name.Value.(hujson.Literal).String())
		}
	case '[':
		elements := n.value.Value.(*hujson.Array).Elements
		for i := range elements {
			adopt(&elements[i], &elements[i], "")
		}
	}
	return children
}

// get follows a path of member names. Of two members with one name, hosts read the last.
func (n node) get(path ...string) node {
	for _, name := range path {
		var found node
		for _, child := range n.children() {
			if child.name == name {
				found = child
			}
		}
		n = found
	}
	return n
}

// object is like get, but creates the objects that are missing.
func (n node) object(path ...string) node {
	for _, name := range path {
		n = n.container(name, &hujson.Object{}, "an object")
	}
	return n
}

// list is like object, with a list at the path's end.
func (n node) list(path ...string) node {
	last := len(path) - 1
	return n.object(path[:last]...).container(path[last], &hujson.Array{}, "a list")
}

func (n node) container(name string, empty hujson.ValueTrimmed, noun string) node {
	switch child := n.get(name); child.kind() {
	case empty.Kind():
	case 0:
		n.add(name, struct{}{})
		fallthrough
	case 'n':
		n.get(name).value.Value = empty
	default:
		child.reject(fmt.Sprintf("%q", name), noun)
		// The edit carries on harmlessly, outside the document.
		return node{doc: n.doc, value: &hujson.Value{Value: empty}}
	}
	return n.get(name)
}

func (n node) reject(what, noun string) {
	if n.doc.err == nil {
		line := 1 + bytes.Count(n.doc.body[:n.value.StartOffset], []byte("\n"))
		n.doc.err = fmt.Errorf("line %d: %s should be %s", line, what, noun)
	}
}

// set gives an object's member a string value.
func (n node) set(name, text string) {
	if member := n.get(name); member.value == nil {
		n.add(name, text)
	} else if member.kind() != '"' || member.text() != text {
		member.value.Value = n.doc.render(text, false, "")
	}
}

// add appends v to a list, or to an object under name, laid out like the child before it.
func (n node) add(name string, v any) {
	siblings := n.children()
	previous := node{ownLine: n.ownLine, indent: n.indent + n.doc.step}
	var added hujson.Value
	before := hujson.Extra{}
	if len(siblings) > 0 {
		previous, before = siblings[len(siblings)-1], hujson.Extra(" ")
		if previous.value.AfterExtra != nil { // The trailing comma stays last.
			added.AfterExtra = hujson.Extra{}
		}
	}
	if previous.ownLine {
		// A comment after the last child stays with that child.
		comments, closing := splitLastLine(*n.closing())
		if closing == nil {
			closing = hujson.Extra(n.doc.newline + n.indent)
		}
		before, *n.closing() = slices.Concat(comments, hujson.Extra(n.doc.newline+previous.indent)), closing
	}
	added.Value = n.doc.render(v, previous.ownLine, previous.indent)
	switch parent := n.value.Value.(type) {
	case *hujson.Object:
		added.BeforeExtra = hujson.Extra(" ")
		key := hujson.Value{BeforeExtra: before, Value: hujson.String(name)}
		parent.Members = append(parent.Members, hujson.ObjectMember{Name: key, Value: added})
	case *hujson.Array:
		added.BeforeExtra = before
		parent.Elements = append(parent.Elements, added)
	}
}

// drop removes the children that unwanted selects, keeping the comments around
// them. It reports whether that left the node empty.
func (n node) drop(unwanted func(child node) bool) (emptied bool) {
	children := n.children()
	for i, child := range slices.Backward(children) {
		if unwanted(child) {
			n.dropAt(i)
			emptied = len(n.children()) == 0
		}
	}
	return emptied
}

// dropIn is drop for the node at path. What that leaves empty on the way there goes too.
func (n node) dropIn(path []string, unwanted func(child node) bool) (emptied bool) {
	if len(path) == 0 {
		return n.drop(unwanted)
	}
	return n.drop(func(child node) bool { return child.name == path[0] && child.dropIn(path[1:], unwanted) })
}

func (n node) dropAt(i int) {
	children := n.children()
	gone, following := children[i], n.closing()
	if i+1 < len(children) {
		following = &children[i+1].lead.BeforeExtra
	}
	kept, last := splitLastLine(gone.lead.BeforeExtra)
	if _, breaks := splitLastLine(*following); breaks == nil && last != nil {
		kept = gone.lead.BeforeExtra // What follows must not end up in a line comment.
	} else if last == nil && len(bytes.TrimSpace(kept)) == 0 {
		kept = nil
	}
	*following = slices.Concat(kept, *following)
	if i > 0 && i == len(children)-1 {
		// The new last child has a trailing comma only if the old one had: a non-nil AfterExtra.
		if last := children[i-1].value; gone.value.AfterExtra == nil {
			*following, last.AfterExtra = slices.Concat(last.AfterExtra, *following), nil
		} else if last.AfterExtra == nil {
			last.AfterExtra = hujson.Extra{}
		}
	}
	if len(children) == 1 && len(bytes.TrimSpace(*following)) == 0 {
		*following = nil
	}
	switch parent := n.value.Value.(type) {
	case *hujson.Object:
		parent.Members = slices.Delete(parent.Members, i, i+1)
	case *hujson.Array:
		parent.Elements = slices.Delete(parent.Elements, i, i+1)
	}
}

// closing returns the comments and space before a container's closing bracket.
func (n node) closing() *hujson.Extra {
	if object, ok := n.value.Value.(*hujson.Object); ok {
		return &object.AfterExtra
	}
	return &n.value.Value.(*hujson.Array).AfterExtra
}

// splitLastLine cuts extra before its last line break outside a comment. last is nil if there is none.
func splitLastLine(extra hujson.Extra) (head, last hujson.Extra) {
	at := bytes.LastIndexByte(extra, '\n')
	if at < 0 || bytes.Contains(extra[at:], []byte("*/")) {
		return extra, nil
	}
	at = len(bytes.TrimSuffix(extra[:at], []byte("\r")))
	return extra[:at], extra[at:]
}
