package scenarios

import (
	"encoding"
	"encoding/json"
	"reflect"

	"wealdsim/results"
)

// schema is the part of JSON Schema that a scenario needs.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type"`
	Enum        []string           `json:"enum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	OtherKeys   *bool              `json:"additionalProperties,omitempty"`
}

// Schema returns a JSON Schema with which an editor completes and explains keys. It knows only
// the spelling that YAML writes, and leaves units and limits to Load.
func Schema() []byte {
	s := schemaOf(reflect.TypeFor[Scenario]())
	s.Dialect, s.Description = "http://json-schema.org/draft-07/schema#", "A wealdsim scenario."
	b, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		panic(err) // every field is of a type that marshals
	}
	return append(b, '\n')
}

func schemaOf(t reflect.Type) *schema {
	if t.Kind() == reflect.Pointer {
		s := schemaOf(t.Elem())
		if t.Implements(reflect.TypeFor[preset]()) {
			s.Type = append(s.Type, "string", "boolean") // a section with defaults may be switched on or off
		}
		return s
	}
	switch {
	case t.Kind() == reflect.Bool:
		return &schema{Type: []string{"string", "boolean"}} // editors differ on which `on` is
	case choices[t] != nil, t.Kind() == reflect.String:
		return &schema{Type: []string{"string"}, Enum: choices[t]}
	case t == reflect.TypeFor[results.Allowances]():
		return schemaOf(reflect.TypeFor[[]string]())
	case t.Kind() == reflect.Slice:
		return &schema{Type: []string{"array"}, Items: schemaOf(t.Elem())}
	case t.Kind() != reflect.Struct, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return &schema{Type: []string{"string", "number"}}
	}
	s := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, OtherKeys: new(false)}
	for f := range t.Fields() {
		if !f.IsExported() {
			continue
		}
		property := schemaOf(f.Type)
		property.Description = f.Tag.Get("doc")
		s.Properties[fieldKey(f)] = property
	}
	return s
}
