package expr

import (
	"regexp"
	"regexp/syntax"

	"tridentctl/plugins/fastregexp"
	"tridentctl/plugins/tuple"
)

func patternOverloads() []overload {
	const s = tuple.String
	return []overload{
		prepared("matches", prepareMatches, tuple.Bool, s, s),
		prepared("capture", prepareCapture, tuple.ListOf(s), s, s),
	}
}

// withPattern compiles a constant pattern once, and any other whenever it changes.
func withPattern(ch *checker, n *node, use func(c *call, i int, pattern *fastregexp.Matcher)) func(*call) {
	var constant *regexp.Regexp
	if source := n.args[1]; source.constant() {
		n.patternBytes = compiledBytes(source.text())
		ch.constantBytes += n.patternBytes
		if ch.constantBytes > maxConstantBytes {
			ch.errorf(source.at, "%v", errConstantsTooLarge)
			ch.nodes = maxNodes
			return nil
		}
		var err error
		if constant, err = regexp.Compile(source.text()); err != nil {
			ch.errorf(source.at, "%s", shorten(err.Error()))
			return nil
		}
		if n.name == "capture" && constant.NumSubexp() == 0 {
			ch.errorf(source.at, "the pattern has no group to capture").Hint = "put ( ) round each part that you want"
			return nil
		}
	}
	if constant != nil {
		fast := fastregexp.New(constant)
		return func(c *call) {
			pattern := fast.NewMatcher()
			for i := range c.rows {
				use(c, i, pattern)
			}
		}
	}
	return func(c *call) {
		var compiled *regexp.Regexp
		var pattern *fastregexp.Matcher
		for i := range c.rows {
			if source := c.args[1].Text(i); compiled == nil || compiled.String() != string(source) {
				var err error
				compiled, err = regexp.Compile(string(source))
				if err != nil {
					c.fail(i, err)
					continue
				}
				pattern = (&fastregexp.Regexp{Regexp: compiled}).NewMatcher() // It may not last long enough to be worth more.
			}
			use(c, i, pattern)
		}
	}
}

// compiledBytes estimates a pattern's size, which counted repeats multiply.
func compiledBytes(pattern string) int {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0
	}
	return treeBytes(parsed)
}

func treeBytes(re *syntax.Regexp) int {
	const instructionBytes = 96
	size := instructionBytes + 8*len(re.Rune)
	if re.Op == syntax.OpLiteral {
		size = instructionBytes * len(re.Rune)
	}
	for _, part := range re.Sub {
		size += treeBytes(part) * max(1, re.Min, re.Max)
	}
	return size
}

func prepareMatches(ch *checker, n *node) func(*call) {
	return withPattern(ch, n, func(c *call, i int, pattern *fastregexp.Matcher) {
		c.out.Ints[i] = bit(pattern.Match(c.args[0].Text(i)))
	})
}

func prepareCapture(ch *checker, n *node) func(*call) {
	return withPattern(ch, n, func(c *call, i int, pattern *fastregexp.Matcher) {
		src, groups := c.args[0], c.out.Elems
		bounds := pattern.Find(src.Text(i))
		if bounds == nil {
			c.out.SetNil(i)
			return
		}
		groups.Borrow(src.Bytes)
		start, base := groups.Len(), int(src.Spans[i].Start)
		for k := 2; k < len(bounds); k += 2 {
			if row := addRow(groups); bounds[k] < 0 {
				groups.SetNil(row)
			} else {
				groups.Spans[row] = span(base+bounds[k], base+bounds[k+1])
			}
		}
		c.endList(i, start)
	})
}
