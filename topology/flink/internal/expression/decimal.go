package expression

import (
	"fmt"
	"slices"
	"strconv"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/sql"
)

// A decimal is a DECIMAL(38, scale). Flink's arithmetic keeps only six places of such a value, and gives NULL
// on overflow. So longer fractions are worked out as whole numbers, and scales are changed by way of
// text, which rounds half away from zero and fails on overflow.
const (
	intDigits       = 19
	keptPlaces      = 6
	decimalOverflow = "the result needs more than the 38 digits that a decimal holds"
)

// movePoint multiplies a number by a power of ten, and rounds it to a scale.
func movePoint(x string, places, scale int) string {
	digits := "TRIM(" + sql.Cast(x, "STRING") + ")"
	if places != 0 {
		digits += " || " + sql.Text("E"+strconv.Itoa(places))
	}
	return sql.Cast(digits, sql.Types[tuple.DecimalOf(scale)])
}

// hasDigits holds if a number has more than so many digits before the point.
func hasDigits(x string, digits int) string {
	return fmt.Sprintf("ABS(%s) >= 1E%d", sql.Cast(x, "DOUBLE"), digits)
}

// Summable fails on a value so large that ten billion like it could overflow. After that, Flink's sum would start again from nothing.
func Summable(x relation.Column) string {
	const digits = decimal.MaxDigits - 10
	return sql.Guarded(hasDigits(x.SQL, digits-x.Type.Scale()), fmt.Sprintf("a decimal in a sum may have at most %d digits", digits), sql.Types[x.Type], x.SQL)
}

// Flink rounds a quotient to 38 digits before it rounds it to its places. That changes nothing while the dividend,
// with the places of both operands and six more, has at most 37 digits. The limit on the scales leaves it nine before the point.
const (
	dividendDigits   = decimal.MaxDigits - 1 - decimal.QuotientPlaces
	MaxDividedScales = dividendDigits - 9
)

// Quotient divides two decimals, and fails the job where Flink would round twice.
func Quotient(a, b relation.Column) string {
	scale := a.Type.Scale()
	whole, digits := a.SQL, dividendDigits-scale-b.Type.Scale()
	if scale > 0 {
		whole = movePoint(whole, scale, 0)
	}
	// The message holds the dividend, since in an over the planner would work out a constant failure for every tuple.
	tooGreat := sql.Text(fmt.Sprintf("a decimal must be under 1e%d to be divided here: ", digits)) + " || " + sql.Cast(a.SQL, "STRING")
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", hasDigits(a.SQL, digits), sql.Cast(sql.Cast(tooGreat, "INT"), sql.Types[tuple.DecimalOf(scale+decimal.QuotientPlaces)]),
		movePoint("("+whole+" / "+b.SQL+")", -scale, scale+decimal.QuotientPlaces))
}

// decimalOperation writes an operation that takes or gives a decimal, unless it is the same as for other types.
func (e *expression) decimalOperation(t *expr.Term) (sql string, found bool) {
	if len(t.Arguments) == 0 {
		return "", false
	}
	x := t.Arguments[0]
	if !t.Type.IsDecimal() && !x.Type.IsDecimal() {
		return "", false
	}
	switch t.Operation {
	case "+", "-", "*":
		if len(t.Arguments) == 1 {
			return e.fill("("+t.Operation+"$1)", x), true
		}
		return e.exactly(t), true
	case "/":
		b := t.Arguments[1]
		if x.Type.Scale()+b.Type.Scale() > MaxDividedScales {
			return e.refuse("round an operand first", "on Flink, the operands of / have at most %d places together", MaxDividedScales), true
		}
		return e.guard(t, e.fill("$2 = 0 AND $1 IS NOT NULL", x, b), "division by zero",
			Quotient(relation.Column{SQL: e.write(x), Type: x.Type}, relation.Column{SQL: e.write(b), Type: b.Type})), true
	case "<", "<=", ">", ">=", "==", "!=":
		return e.compareDecimals(t)
	case "convert", "decimal", "round", "floor", "ceil":
		return e.round(t), true
	}
	return "", false
}

// exactly writes a sum, a difference or a product.
func (e *expression) exactly(t *expr.Term) string {
	scale := t.Type.Scale()
	var operands []string
	for _, arg := range t.Arguments {
		switch operand := e.write(arg); {
		case scale <= keptPlaces:
			operands = append(operands, operand)
		case t.Operation == "*":
			operands = append(operands, movePoint(operand, arg.Type.Scale(), 0))
		default:
			operands = append(operands, movePoint(operand, scale, 0))
		}
	}
	result := "(" + operands[0] + " " + t.Operation + " " + operands[1] + ")"
	// Without TRY_CAST, the planner would take the result to be NULL only where an operand is.
	overflows := "TRY_CAST(" + result + " AS STRING) IS NULL AND " + e.fill("$1 IS NOT NULL AND $2 IS NOT NULL", t.Arguments...)
	if scale > keptPlaces {
		result = movePoint(result, -scale, scale)
	}
	return e.guard(t, overflows, decimalOverflow, result)
}

// compareDecimals gives both sides one scale, since the planner would round one to the other's.
func (e *expression) compareDecimals(t *expr.Term) (sql string, found bool) {
	a, b := t.Arguments[0], t.Arguments[1]
	if a.Type == b.Type || slices.ContainsFunc(t.Arguments, func(arg *expr.Term) bool { return arg.Value != nil && !IsConstant(arg) }) && (t.Operation == "==" || t.Operation == "!=") {
		return "", false
	}
	same := *t
	same.Arguments = nil
	for _, arg := range t.Arguments {
		if arg.Type.Scale() < max(a.Type.Scale(), b.Type.Scale()) {
			arg = &expr.Term{Operation: "convert", Type: max(a.Type, b.Type), Arguments: []*expr.Term{arg}}
		}
		same.Arguments = append(same.Arguments, arg)
	}
	return e.write(&same), true
}

// round writes a number or a string as a decimal of the term's scale.
func (e *expression) round(t *expr.Term) string {
	x, typ := t.Arguments[0], sql.Types[t.Type]
	if x.Operation == "convert" && x.Arguments[0].Type == tuple.Int {
		x = x.Arguments[0]
	}
	value := e.write(x)
	switch {
	case x.Type == tuple.Nil:
		return sql.Cast("NULL", typ)
	case t.Operation == "round" && len(t.Arguments) > 1 && t.Arguments[1].Value.Ints[0] < 0:
		places := int(t.Arguments[1].Value.Ints[0])
		return movePoint(movePoint(value, places, 0), -places, 0)
	case x.Type == t.Type:
		return value
	case x.Type == tuple.Int && t.Type.Scale() <= decimal.MaxDigits-intDigits:
		return sql.Cast(value, typ)
	case t.Operation == "floor", t.Operation == "ceil":
		return movePoint(t.Operation+"("+value+")", 0, 0)
	case x.Type == tuple.Float: // Java 17 writes some larger floats with other digits than the shortest
		value = sql.Guarded("ABS("+value+") >= 1E15", "a float must be under 1e15 to become a decimal", "DOUBLE", value)
	case x.Type == tuple.String:
		value = "BTRIM(" + value + ", " + sql.Text(whiteSpace) + ")"
	}
	e.failsWhere(t, "TRY_CAST(TRIM("+sql.Cast(value, "STRING")+") AS "+typ+") IS NULL AND "+e.write(x)+" IS NOT NULL")
	return movePoint(value, 0, t.Type.Scale())
}
