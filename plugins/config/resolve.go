package config

import (
	"fmt"

	"gopkg.in/yaml.v3"
)

// resolver rewrites a parsed tree in place, so that it has no aliases, merge keys
// or duplicate keys. An anchored node is shared, not copied.
type resolver struct {
	doc      *Document
	anchored map[*yaml.Node]measure // those already resolved
}

var tooDeep = fmt.Sprintf("values are nested deeper than the limit of %d", maxDepth)

const (
	tooMany   = "the file has more values than the limit of 1,000,000, counting those of each alias"
	elsewhere = "keep data in files of its own, and read them with a file spout or a table"
)

// measure is how large a node would be with its aliases written out.
type measure struct{ bytes, values, depth int }

// resolve reports whether the tree is within the limits, and so safe to walk.
func (d *Document) resolve(root *yaml.Node) bool {
	r := resolver{doc: d, anchored: map[*yaml.Node]measure{}}
	size, ok := r.resolve(root, 0)
	if ok && size.values > maxValues {
		return r.refuse(root, "limit", tooMany, elsewhere)
	}
	return ok
}

func (r *resolver) resolve(n *yaml.Node, depth int) (measure, bool) {
	if depth > maxDepth {
		return measure{}, r.tooDeep(n)
	}
	total := measure{bytes: len(n.Value), values: 1}
	for i, child := range n.Content {
		size, ok := r.child(child, depth+1)
		if !ok {
			return total, false
		}
		total = measure{total.bytes + max(1, size.bytes), total.values + size.values, max(total.depth, size.depth+1)}
		if total.bytes > MaxFileBytes {
			return total, r.refuse(child, "limit", "with its aliases expanded, the file is larger than the limit of 4 MiB", "")
		}
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
	}
	if len(n.Content) > 0 {
		total.bytes++
	}
	if n.Kind == yaml.MappingNode {
		r.flatten(n)
	}
	if n.Anchor != "" {
		r.anchored[n] = total
	}
	return total, true
}

func (r *resolver) child(n *yaml.Node, depth int) (measure, bool) {
	if n.Kind != yaml.AliasNode {
		return r.resolve(n, depth)
	}
	size, done := r.anchored[n.Alias]
	if !done {
		return size, r.refuse(n, "syntax", fmt.Sprintf("the alias *%s is inside its own anchor", n.Value), "")
	}
	if depth+size.depth > maxDepth {
		return size, r.tooDeep(n)
	}
	return size, true
}

func (r *resolver) tooDeep(n *yaml.Node) bool {
	return r.refuse(n, "limit", tooDeep, "")
}

func (r *resolver) refuse(n *yaml.Node, rule, message, hint string) bool {
	r.doc.fail(Position{Line: n.Line, Column: n.Column, Length: 1}, rule, message, hint)
	return false
}

// flatten drops a map's unusable keys, and puts merged entries where their << stood.
func (r *resolver) flatten(n *yaml.Node) {
	keys := make(map[string]*yaml.Node, len(n.Content)/2)
	var own []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		if key := n.Content[i]; isMergeKey(key) || r.claim(keys, key) {
			own = append(own, key, n.Content[i+1])
		}
	}
	n.Content = nil
	for i := 0; i < len(own); i += 2 {
		if isMergeKey(own[i]) {
			r.merge(n, own[i], own[i+1], keys)
		} else {
			n.Content = append(n.Content, own[i], own[i+1])
		}
	}
}

func isMergeKey(key *yaml.Node) bool { return key.Tag == "!!merge" }

func (r *resolver) claim(keys map[string]*yaml.Node, key *yaml.Node) bool {
	if key.Kind != yaml.ScalarNode {
		return r.refuse(key, "syntax", "a key must be a name, not a list or a map", "a value that starts with { or [ needs quotes")
	}
	if first, taken := keys[key.Value]; taken {
		r.doc.fail(r.doc.source.position(key), "duplicate-key", fmt.Sprintf("duplicate key %q", key.Value),
			fmt.Sprintf("it is first given on line %d; remove or rename one of the two", first.Line))
		return false
	}
	keys[key.Value] = key
	return true
}

func (r *resolver) merge(into, mergeKey, value *yaml.Node, keys map[string]*yaml.Node) {
	maps := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		maps = value.Content
	}
	for _, m := range maps {
		if m.Kind != yaml.MappingNode {
			r.refuse(mergeKey, "syntax", "<< merges a map or a list of maps", "write <<: *NAME, where &NAME marks a map")
			continue
		}
		for i := 0; i < len(m.Content); i += 2 {
			if key := m.Content[i]; keys[key.Value] == nil {
				keys[key.Value] = key
				into.Content = append(into.Content, key, m.Content[i+1])
			}
		}
	}
}
