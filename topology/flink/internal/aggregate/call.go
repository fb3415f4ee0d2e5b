// Package aggregate writes the built-in aggregates in terms of Flink's.
package aggregate

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/expression"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// Call is an aggregate whose argument is in SQL.
type Call struct {
	Function string
	Argument relation.Column // without sql for count()
	Result   tuple.Type
	At       config.Value

	share     *big.Rat // of a quantile
	Withdraws bool     // its input is updating
	Filter    string   // what only a GROUP BY may have, or empty
}

// RankBy makes a call that picks one tuple's value a min_by on a single string.
func (c *Call) RankBy(arguments []relation.Column, order []string) {
	if c.Withdraws {
		order = []string{Sortable(c.Argument)}
	}
	switch c.Function {
	case "min_by":
		order = slices.Concat([]string{Sortable(arguments[1])}, order)
	case "max_by":
		order = slices.Concat([]string{descending(Sortable(arguments[1]))}, order)
	case "last":
		order = []string{descending(strings.Join(order, " || "))}
	}
	c.Function, c.Argument = "min_by", ranked(c.Argument, order...)
}

// maxShareDenominator keeps a quantile's rank exact in the floats of PERCENTILE.
const maxShareDenominator = 100_000

// Prepare puts the argument in the form that the aggregate takes.
func (c *Call) Prepare(programs []*expr.Program, in relation.Relation) {
	switch typ := c.Argument.Type; c.Function {
	case "count_distinct", "approx_distinct":
		c.Argument = c.Argument.AsKey()
	case "quantile":
		c.Argument = relation.Column{SQL: sql.Cast(c.Argument.SQL, "DOUBLE"), Type: tuple.Float}.AsKey()
		c.share, _ = new(big.Rat).SetString(string(programs[1].Constant().FormatPlain(nil, 0)))
		if c.share.Denom().Cmp(big.NewInt(maxShareDenominator)) > 0 {
			report.Refuse(c.At, "round it, as in 0.33333", "on Flink, a quantile's share has at most five places")
		}
	case "sum", "avg":
		t := programs[0].Term()
		switch {
		case c.Function == "sum" && t.Operation == "?:" && isInt(t.Arguments[1], 1) && isInt(t.Arguments[2], 0):
			// A count cannot overflow, so it needs no wider type.
			c.Function, c.Argument.SQL = "count", "CASE WHEN "+expression.EvaluateTerm(in, t.Arguments[0], c.At)+" THEN 1 END"
		case typ.IsDecimal() && c.Function == "avg" && typ.Scale() > expression.MaxDividedScales:
			report.Refuse(c.At, "round it first", "on Flink, avg takes a decimal of at most %d places", expression.MaxDividedScales)
		case typ.IsDecimal():
			c.Argument.SQL = expression.Summable(c.Argument)
		case typ == tuple.Float && c.Withdraws:
			c.Argument.SQL = splittable(c.Argument.SQL)
		}
	}
}

func isInt(t *expr.Term, n int64) bool {
	return expression.IsConstant(t) && t.Type == tuple.Int && t.Value.Ints[0] == n
}

// OnText makes a call on a time one on its text, which has the same order.
func (c Call) OnText() Call {
	c.Argument = relation.Column{SQL: sql.Cast(c.Argument.SQL, "STRING"), Type: tuple.String}
	if c.Result == tuple.Time {
		c.Result = tuple.String
	}
	return c
}

// SQL writes the aggregate. Over is empty, or what follows each of Flink's own aggregates.
func (c Call) SQL(over string) string {
	x := c.Argument.SQL
	switch c.Function {
	case "count":
		if x == "" {
			x = "*"
		}
		return "COUNT(" + x + ")" + over
	case "sum":
		total := sql.Cast("COALESCE("+c.total(over)+", "+sql.Cast("0", c.totalType())+")", c.totalType())
		if c.Result == tuple.Int {
			return sql.Narrow(total)
		}
		return total
	case "avg":
		count := "NULLIF(COUNT(" + x + ")" + over + ", 0)"
		if c.Result.IsDecimal() {
			return expression.Quotient(relation.Column{SQL: c.total(over), Type: c.Argument.Type}, relation.Column{SQL: sql.Cast(count, "DECIMAL(38, 0)"), Type: tuple.DecimalOf(0)})
		}
		return "(" + sql.Cast(c.total(over), "DOUBLE") + " / " + count + ")"
	case "count_distinct", "approx_distinct":
		return "COUNT(DISTINCT " + x + ")" + c.Filter + over
	case "min_by":
		return unranked("MIN("+x+")"+over, c.Result)
	case "quantile":
		return percentile(x, c.share) + over
	case "collect":
		return "COALESCE(" + sql.Cast("ARRAY_AGG("+x+") FILTER (WHERE "+x+" IS NOT NULL)", sql.Types[c.Result]) + ", " + expression.EmptyList(c.Result) + ")"
	case "first", "last":
		if c.Result == tuple.Time { // which these functions do not take
			return sql.Cast(c.OnText().SQL(over), sql.Types[tuple.Time])
		}
		return strings.ToUpper(c.Function) + "_VALUE(" + x + ")" + over
	default:
		return strings.ToUpper(c.Function) + "(" + x + ")" + over
	}
}

// totalType is the type in which the argument is added up.
func (c Call) totalType() string {
	if c.Argument.Type == tuple.Float || c.Argument.Type.IsDecimal() {
		return sql.Types[c.Argument.Type]
	}
	return "DECIMAL(38, 0)"
}

// total is the sum of the argument, or NULL if it has no values.
func (c Call) total(over string) string {
	switch x := c.Argument.SQL; {
	case c.Argument.Type == tuple.Float && c.Withdraws:
		return sumOfParts(x)
	case c.Argument.Type == tuple.Float, c.Argument.Type.IsDecimal():
		return "SUM(" + x + ")" + over
	default:
		return "SUM(" + sql.Wide(x) + ")" + over
	}
}

// percentile picks value number ceil(share × n). PERCENTILE would interpolate, so each value is counted 2^32
// times, and the share is made just so much smaller that it never falls between two values.
func percentile(x string, share *big.Rat) string {
	const weight = 1 << 32
	q := 0.0
	if share != nil {
		q, _ = share.Float64()
		q = max(q-2/(weight*float64(share.Denom().Int64())), 0)
	}
	return fmt.Sprintf("PERCENTILE(%s, %s, %d)", x, sql.Cast(sql.Text(strconv.FormatFloat(q, 'E', -1, 64)), "DOUBLE"), int64(weight))
}
