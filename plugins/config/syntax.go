package config

import "gopkg.in/yaml.v3"

func (d *Document) parse() *yaml.Node {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(string(d.source.text)), &doc); err != nil {
		d.fail(Position{Line: 1, Column: 1}, "syntax", err.Error(), "")
		return nil
	}
	if len(doc.Content) == 0 {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1, Column: 1}
	}
	return doc.Content[0]
}
