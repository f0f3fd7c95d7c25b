package scenarios

import (
	"fmt"
	"slices"

	"github.com/goccy/go-yaml/token"
)

// checkNesting refuses, before the parser spends quadratic time on it, text that no scenario could be.
func checkNesting(tokens token.Tokens) error {
	if len(tokens) > 3*maxValues {
		return fmt.Errorf("more than %d values", maxValues)
	}
	depth, dashes := 0, 0
	for _, t := range tokens {
		switch dashes++; t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.SequenceEntryType, token.MappingKeyType:
		default:
			dashes = 0
		}
		if depth > maxDepth || dashes > 2*maxDepth {
			return fmt.Errorf("nested more than %d deep", maxDepth)
		}
	}
	return nil
}

// checkEmpty refuses thousands of keys or entries without a value, since the parser moves all later tokens for each.
func checkEmpty(tokens token.Tokens) error {
	n, open := 0, false
	var column int // of the key or dash that still waits for its value
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(t *token.Token) bool { return t.Type == token.CommentType })
	for i, t := range tokens {
		nested := t.Position.Column > column || (t.Position.Column == column && t.Type == token.SequenceEntryType && tokens[max(i-1, 0)].Type != t.Type)
		ends := t.Type == token.CollectEntryType || t.Type == token.MappingEndType
		if open && (ends || (t.Position.Line > tokens[i-1].Position.Line && !nested)) {
			n++
		}
		switch t.Type {
		case token.MappingValueType:
			open, column = true, tokens[max(i-1, 0)].Position.Column
		case token.SequenceEntryType, token.MappingKeyType:
			open, column = true, t.Position.Column
		default:
			open = false
		}
	}
	if n > maxEmpty {
		return fmt.Errorf("more than %d keys or list entries have no value", maxEmpty)
	}
	return nil
}

// checkKeys refuses a mapping with thousands of keys, since the parser copies all the others for each.
func checkKeys(tokens token.Tokens) error {
	type level struct{ column, keys int }
	var open []level
	for i, t := range tokens {
		column := t.Position.Column
		if t.Type == token.MappingValueType && i > 0 {
			column = tokens[i-1].Position.Column
		} else if t.Type != token.SequenceEntryType && t.Type != token.MappingStartType {
			continue
		}
		for len(open) > 0 && open[len(open)-1].column > column {
			open = open[:len(open)-1]
		}
		if t.Type != token.MappingValueType {
			continue
		}
		if len(open) == 0 || open[len(open)-1].column < column {
			open = append(open, level{column: column})
		}
		if open[len(open)-1].keys++; open[len(open)-1].keys > maxKeys {
			return fmt.Errorf("more than %d keys in one section", maxKeys)
		}
	}
	return nil
}
