package scenarios

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"testing"
)

func publishedSchema(t *testing.T) (s *schema) {
	t.Helper()
	if err := json.Unmarshal(Schema(), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestTheSchemaExplainsEveryKey(t *testing.T) {
	root := publishedSchema(t)
	population := root.Properties["population"]
	for of, s := range map[reflect.Type]*schema{
		reflect.TypeFor[Scenario]():   root,
		reflect.TypeFor[Population](): population,
		reflect.TypeFor[Workspaces](): population.Properties["workspaces"].Items,
		reflect.TypeFor[Beats]():      root.Properties["beats"],
		reflect.TypeFor[Writers]():    root.Properties["writers"],
		reflect.TypeFor[Relay]():      root.Properties["relay"],
		reflect.TypeFor[Event]():      root.Properties["events"].Items,
		reflect.TypeFor[Threshold]():  root.Properties["thresholds"].Items,
	} {
		keys := slices.DeleteFunc(slices.Collect(of.Fields()), func(f reflect.StructField) bool { return !f.IsExported() })
		if len(s.Properties) != len(keys) || s.OtherKeys == nil || *s.OtherKeys {
			t.Errorf("%s has %d keys in the schema, or allows others", of, len(s.Properties))
		}
		for _, f := range keys {
			if p := s.Properties[fieldKey(f)]; p == nil || p.Description == "" {
				t.Errorf("%s.%s is missing or unexplained", of, f.Name)
			}
		}
	}
	if got := root.Properties["events"].Items.Properties["do"].Enum; !slices.Equal(got, names(Kinds()...)) {
		t.Errorf("the kinds are %v", got)
	}
}

func TestBuiltInsFitTheSchema(t *testing.T) {
	var fits func(n *node, s *schema)
	fits = func(n *node, s *schema) {
		want := map[shape]string{scalar: "string", list: "array", mapping: "object"}[n.shape]
		if s == nil || !slices.Contains(s.Type, want) || (s.Enum != nil && !slices.Contains(s.Enum, n.text)) {
			t.Fatalf("%s: %s %q does not fit %+v", n.where, n.key, n.text, s)
		}
		for _, item := range n.items {
			if n.shape == list {
				fits(item, s.Items)
			} else {
				fits(item, s.Properties[item.key])
			}
		}
	}
	for _, name := range Names() {
		source, _ := Source(name)
		root, err := readTree(string(source), func(line int) string { return name + ":" + strconv.Itoa(line) })
		if err != nil {
			t.Fatal(err)
		}
		fits(root, publishedSchema(t))
	}
}
