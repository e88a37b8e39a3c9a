package mcp

import (
	"reflect"

	"dosd/client"
	"dosd/internal/params"
)

// schema is the plain part of JSON Schema that the strictest model APIs accept:
// one type each, properties on every object, and items on every array.
type schema struct {
	Type        string             `json:"type"`
	Description string             `json:"description,omitempty"`
	Properties  map[string]*schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitempty"`
	Items       *schema            `json:"items,omitempty"`
}

func schemaOf(t reflect.Type) *schema {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return schemaOf(t.Elem())
	case kind == reflect.String || t == reflect.TypeFor[client.Duration]():
		return &schema{Type: "string"}
	case kind == reflect.Bool:
		return &schema{Type: "boolean"}
	case kind == reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	case kind != reflect.Struct:
		return &schema{Type: "integer"}
	}
	object := &schema{Type: "object", Properties: map[string]*schema{}}
	for _, field := range params.Of(reflect.New(t).Elem(), params.MCP) {
		property := schemaOf(field.Value.Type())
		property.Description, object.Properties[field.Name] = field.Help, property
		if field.Required {
			object.Required = append(object.Required, field.Name)
		}
	}
	return object
}
