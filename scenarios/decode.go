package scenarios

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// choices lists the values of every type that is one of a few names.
var choices = map[reflect.Type][]string{
	reflect.TypeFor[results.CheckName](): names(results.CheckNames()...),
	reflect.TypeFor[Kind]():              names(Kinds()...),
	reflect.TypeFor[Direction]():         names(Up, Down, Both),
	reflect.TypeFor[Scope]():             names(InRoot, InAll),
	reflect.TypeFor[Flood]():             names(Floods()...),
	reflect.TypeFor[Action]():            names(Actions()[1:]...),
	reflect.TypeFor[Frames]():            names(OfBeats, OfCommits, OfSignals, OfMedia),
}

func names[S ~string](values ...S) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}

// choose returns the valid name that text spells, in any letter case and with spaces or underscores for hyphens. kind names it in the error.
func choose(kind, text string, valid []string) (string, error) {
	name := strings.ReplaceAll(keyName(text), "_", "-")
	if !slices.Contains(valid, name) {
		return "", words.Unknown(kind, text, valid)
	}
	return name, nil
}

// ParseCheck reads the name of a check as a user may type it.
func ParseCheck(text string) (results.CheckName, error) {
	name, err := choose("check", text, names(results.CheckNames()...))
	return results.CheckName(name), err
}

// ParseAllowance reads one of results.Allowances as a user may type it.
func ParseAllowance(text string) (results.CheckName, error) {
	name, cell, isFault := strings.Cut(text, ":")
	if !isFault {
		name, err := choose("check or release", name, names(append(results.CheckNames(), results.Releases()...)...))
		return results.CheckName(name), err
	}
	check, err := ParseCheck(name)
	if cell = strings.ToLower(strings.TrimSpace(cell)); err == nil && cell == "" {
		err = fmt.Errorf("%s names no cell after its colon", check)
	}
	return check.In(cell), err
}

func decodeAllowances(n *node, to *results.Allowances) error {
	var texts []string
	if err := decodeList(n, reflect.ValueOf(&texts).Elem()); err != nil {
		return err
	}
	*to = nil
	for _, text := range texts {
		allowance, err := ParseAllowance(text)
		if err != nil {
			return n.errorf("%s: %w", n.key, err)
		}
		*to = append(*to, allowance)
	}
	return nil
}

func fieldKey(f reflect.StructField) string {
	key, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
	return key
}

// decode fills v from n, leaving alone what n does not mention.
func decode(n *node, v reflect.Value) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		if section, ok := v.Interface().(preset); ok {
			if section.preset(); n.shape == scalar {
				return switchSection(n, v)
			}
		}
		v = v.Elem()
	}
	if allowances, are := v.Addr().Interface().(*results.Allowances); are {
		return decodeAllowances(n, allowances)
	}
	parser, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case !isText && v.Kind() == reflect.Struct:
		return decodeStruct(n, v)
	case v.Kind() == reflect.Slice:
		return decodeList(n, v)
	case n.shape == empty && v.Type() != reflect.TypeFor[string]():
		return n.errorf("%s has no value", n.key)
	case n.shape == list || n.shape == mapping:
		return n.errorf("%s takes a single value", n.key)
	}
	err := decodeScalar(n.text, v, parser)
	if key := keyName(n.key); err == nil && (key == "age" || key == "retention") {
		err = CheckAge(n.text)
	}
	if err != nil {
		return n.errorf("%s: %w", n.key, err)
	}
	return nil
}

// switchSection reads `yes` as a section with its defaults, which v holds already, and `no` as none.
func switchSection(n *node, v reflect.Value) error {
	var on Switch
	if on.UnmarshalText([]byte(n.text)) != nil {
		return n.errorf("%s takes yes, no, or keys and values, like `key: value`", n.key)
	}
	if !on {
		v.SetZero()
	}
	return nil
}

func decodeScalar(text string, v reflect.Value, parser encoding.TextUnmarshaler) (err error) {
	switch valid := choices[v.Type()]; {
	case parser != nil:
		return parser.UnmarshalText([]byte(text))
	case valid != nil:
		text, err = choose("name", text, valid)
		v.SetString(text)
	case v.Kind() == reflect.String:
		v.SetString(strings.TrimSpace(words.Plain(text)))
	default:
		// A seed may be larger than any count.
		n, tooLong := strconv.ParseUint(text, 10, 64)
		if tooLong != nil {
			var c Count
			err = c.UnmarshalText([]byte(text))
			n = uint64(c)
		}
		v.Set(reflect.ValueOf(n).Convert(v.Type()))
	}
	return err
}

func decodeList(n *node, v reflect.Value) error {
	items := n.items
	if n.shape == scalar || n.shape == mapping {
		items = []*node{n} // a list of one needs no brackets
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	var errs []error
	for i, item := range items {
		item.key = n.key
		if entry, ok := v.Index(i).Addr().Interface().(preset); ok {
			entry.preset()
		}
		if errs = gather(errs, decode(item, v.Index(i))); len(errs) > maxErrors {
			break
		}
	}
	return errors.Join(errs...)
}

func decodeStruct(n *node, v reflect.Value) error {
	if n.shape == scalar || n.shape == list {
		return n.errorf("expected keys and values here, like `key: value`")
	}
	var keys []string
	for f := range v.Type().Fields() {
		if f.IsExported() {
			keys = append(keys, fieldKey(f))
		}
	}
	var errs []error
	takes := keys
	if event, ok := v.Addr().Interface().(*Event); ok {
		var err error
		takes, err = event.begin(n, keys)
		errs = gather(errs, err)
	}
	for _, item := range n.items {
		switch {
		case len(errs) > maxErrors:
			item.bad = true
		case !slices.Contains(keys, item.key):
			errs = append(errs, item.errorf("%w", words.Unknown("key", item.key, keys)))
		case slices.Contains(takes, item.key):
			errs = gather(errs, decode(item, v.Field(slices.Index(keys, item.key))))
		}
	}
	return errors.Join(errs...)
}

// begin gives the event its kind's defaults, and refuses settings that the kind would ignore. It returns the keys that the kind takes.
func (e *Event) begin(n *node, keys []string) (takes []string, err error) {
	do := n.child("do")
	if do == nil {
		return nil, n.errorf("an event needs `do`, such as `do: %s`", BeatBurst)
	}
	if err := decode(do, reflect.ValueOf(&e.Do).Elem()); err != nil {
		return nil, err
	}
	*e = NewEvent(e.Do)
	if n.preferOverride("count", "devices"); n.child("count") != nil {
		e.Devices = 0
	}
	all, needed := e.Do.settings()
	var errs []error
	misspelt := false
	for _, item := range n.items {
		if !slices.Contains(keys, item.key) {
			misspelt = true
		} else if !slices.Contains(all, item.key) {
			errs = append(errs, item.errorf("%s does not take %q; it takes %s", e.Do, item.key, strings.Join(all, ", ")))
		}
	}
	for _, key := range needed {
		if n.child(key) == nil && !misspelt {
			errs = append(errs, n.errorf("%s needs %q", e.Do, key))
		}
	}
	return all, errors.Join(errs...)
}
