// Package params reads the tags of a verb's parameter struct, from which both
// its flags and its MCP schema are made:
//
//	json      its name; the flag has dashes for underscores, unless flag names another
//	help      its description; a field without one is not shown at all
//	only      "cli" or "mcp", to show it on one side alone
//	arg       its placeholder, if the command line also takes it by position
//	rest      "true" if further words on the command line add to this list
//	required  "true" if it must be given
package params

import (
	"cmp"
	"reflect"
	"strings"
)

// Side is an interface that shows parameters.
type Side string

// The sides.
const (
	CLI Side = "cli"
	MCP Side = "mcp"
)

// Field is one parameter.
type Field struct {
	Name, Flag, Help, Arg string
	Rest, Required        bool
	Value                 reflect.Value
}

// Of returns the parameters that a side shows of a struct, in order.
func Of(params reflect.Value, side Side) (fields []Field) {
	for field, value := range params.Fields() {
		tag := field.Tag
		if field.Anonymous {
			fields = append(fields, Of(value, side)...)
		} else if help := tag.Get("help"); help != "" && cmp.Or(Side(tag.Get("only")), side) == side {
			name, _, _ := strings.Cut(tag.Get("json"), ",")
			fields = append(fields, Field{
				Name: name, Flag: cmp.Or(tag.Get("flag"), strings.ReplaceAll(name, "_", "-")), Help: help, Arg: tag.Get("arg"),
				Rest: tag.Get("rest") != "", Required: tag.Get("required") != "", Value: value,
			})
		}
	}
	return fields
}
