package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

const (
	maxNesting = 256
	maxNodes   = 10_000
	maxErrors  = 50
)

var (
	tooDeep = fmt.Sprintf("the expression is nested more than %d deep", maxNesting)
	tooLong = fmt.Sprintf("the expression has more than %d parts", maxNodes)
)

// parse reads text, which has the same positions as the checker's source.
func (c *checker) parse(text string) ast.Node {
	if strings.TrimSpace(text) == "" {
		c.errorf(file.Location{}, "the expression is empty")
		return nil
	}
	if !c.checkBrackets(text) {
		return nil
	}
	tree, err := parser.ParseWithConfig(text, &conf.Config{MaxNodes: maxNodes})
	if err == nil {
		return tree.Node
	}
	syntax := &file.Error{Message: err.Error()}
	errors.As(err, &syntax)
	c.syntaxError(syntax)
	return nil
}

func (c *checker) checkBrackets(text string) bool {
	tokens := lexer.New()
	tokens.Reset(file.NewSource(text))
	var open []lexer.Token
	for {
		token, err := tokens.Next()
		switch {
		case err != nil:
			return true // the parser reports it
		case token.Is(lexer.EOF) && len(open) > 0:
			last := open[len(open)-1]
			c.errorf(last.Location, "this %s is never closed", last.Value)
			return false
		case token.Is(lexer.Bracket, "(", "[", "{"):
			open = append(open, token)
			if len(open) > maxNesting {
				c.errorf(token.Location, "%s", tooDeep)
				return false
			}
		case token.Is(lexer.Bracket) && len(open) > 0:
			open = open[:len(open)-1]
		}
	}
}

var syntaxHints = []struct {
	rest *regexp.Regexp // the source from the mistake onwards
	hint string
}{
	{regexp.MustCompile(`^=`), "compare with ==, as in a == 1"},
	{regexp.MustCompile(`^(AND|OR|NOT|IN)\b`), "write and, or, not and in in lower case"},
	{regexp.MustCompile(`^(?i:is)\b`), "test for nil with == nil or != nil"},
	{regexp.MustCompile(`^(?i:like)\b`), "use contains, startsWith, endsWith or matches"},
	{regexp.MustCompile(`^>`), "not equal is !="},
	{regexp.MustCompile(`^&`), "join conditions with && or and"},
	{regexp.MustCompile(`^\*\)`), "count() counts every tuple"},
	{regexp.MustCompile(`^[“”‘’]`), `strings take straight quotes: "text"`},
	{regexp.MustCompile(`^\pL`), `a field name with spaces is written $env["unit price"]`},
}

func (c *checker) syntaxError(syntax *file.Error) {
	e := c.errorf(syntax.Location, "%s", syntax.Message)
	switch {
	case strings.HasSuffix(e.Message, "allowed nodes"):
		e.Message = tooLong
	case strings.HasSuffix(e.Message, "nesting depth"):
		e.Message = tooDeep
	case e.Message == "unexpected token EOF":
		e.Message = "the expression ends too soon"
	case e.Message == "invalid char escape":
		e.Hint = "double the backslash, or put the string in backquotes: `\\d+`"
	default:
		if strings.HasPrefix(e.Message, "unexpected token") {
			e.Message = "unexpected " + shorten(c.source[e.Offset:e.Offset+e.Length])
		}
		for _, known := range syntaxHints {
			if e.Hint == "" && known.rest.MatchString(c.source[e.Offset:]) {
				e.Hint = known.hint
			}
		}
	}
}

var callHead = regexp.MustCompile(`^\s*([A-Za-z_]\w*)\s*\(`)

// parseCall hides the name from the parser, which has its own rules for count and sum.
func (c *checker) parseCall() (Call, []ast.Node) {
	if head := callHead.FindStringSubmatchIndex(c.source); head != nil {
		start, end := head[2], head[3]
		tree := c.parse(c.source[:start] + strings.Repeat("_", end-start) + c.source[end:])
		if tree == nil {
			return Call{}, nil
		}
		if call, ok := tree.(*ast.CallNode); ok && call.Callee.Location().From == start {
			return Call{Name: c.source[start:end], NameOffset: start}, call.Arguments
		}
	}
	c.errorf(file.Location{To: len(c.source)}, "expected one aggregate call, such as count() or sum(x)").
		Hint = "to compute with an aggregate's result, follow it with each"
	return Call{}, nil
}

// reported is an Error already recorded, to which a hint may be added.
type reported Error

// errorf records a mistake at a location, which the parser counts in characters.
func (c *checker) errorf(at file.Location, format string, args ...any) *reported {
	e := &Error{Message: fmt.Sprintf(format, args...)}
	if len(c.errors) < maxErrors {
		e.Offset = skipRunes(c.source, at.From)
		e.Length = skipRunes(c.source[e.Offset:], at.To-at.From)
		c.errors = append(c.errors, e)
	}
	return (*reported)(e)
}

func skipRunes[T string | []byte](text T, count int) int {
	offset := 0
	for ; count > 0 && offset < len(text); count-- {
		size := 1
		if text[offset] >= utf8.RuneSelf {
			_, size = utf8.DecodeRuneInString(string(text[offset:min(offset+utf8.UTFMax, len(text))]))
		}
		offset += size
	}
	return offset
}

// sortedErrors drops repeats, which come from a < b < c checking b twice.
func (c *checker) sortedErrors() []*Error {
	slices.SortStableFunc(c.errors, func(a, b *Error) int { return a.Offset - b.Offset })
	return slices.CompactFunc(c.errors, func(a, b *Error) bool { return *a == *b })
}

// shorten keeps a message readable whatever the size of the text it quotes.
func shorten(text string) string {
	if end := skipRunes(text, 100); end < len(text) {
		return text[:end] + "…"
	}
	return text
}
