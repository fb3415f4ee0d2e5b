package expression

import (
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// guard is guarded for a condition under which a term fails on the local engine too.
func (e *expression) guard(t *expr.Term, condition, message, value string) string {
	e.failsWhere(t, condition)
	return sql.Guarded(condition, message, sql.Types[t.Type], value)
}

func (e *expression) failsWhere(t *expr.Term, condition string) {
	e.failures[t] = append(e.failures[t], condition)
}

func outsideInts(x string) string {
	return "(" + x + ") NOT BETWEEN -9223372036854775808 AND 9223372036854775807"
}

func overflows(operator string) string {
	return outsideInts(sql.Wide("$1") + " " + operator + " " + sql.Wide("$2"))
}

func notFinite(x string) string { return "ABS(" + x + ") > " + sql.MaxFloat }

// Local numbers may also be hexadecimal, or have _ between digits. Those that do fail the job, since Flink cannot read them.
const notNumber = `NOT REGEXP($1, '(?U)^\s*[-+]?((\d[\d_]*\.?[\d_]*|\.\d[\d_]*)([eE][-+]?\d+)?|0[xX].*[pP].*)\s*$')`

// failingWhere has the condition under which each template fails on the local engine.
var failingWhere = bySignature(map[string]string{
	"+(int, int)":       overflows("+"),
	"-(int, int)":       overflows("-"),
	"*(int, int)":       overflows("*"),
	"-(int); abs(int)":  "$1 < -9223372036854775807",
	"+(float, float)":   notFinite("$1 + $2"),
	"-(float, float)":   notFinite("$1 - $2"),
	"*(float, float)":   notFinite("$1 * $2"),
	"**":                "POWER($1, $2) * 0E0 <> 0E0",
	"log2":              "$1 <= 0",
	"int(float)":        "$1 >= 9.223372036854775808E18 OR $1 < -9.223372036854775808E18",
	"int(decimal)":      "TRY_CAST(CAST($1 AS STRING) AS BIGINT) IS NULL AND $1 IS NOT NULL",
	"float(string)":     notNumber + " OR " + notFinite("TRY_CAST($1 AS DOUBLE)"),
	"int(string)":       notNumber + " OR TRY_CAST($1 AS DOUBLE) <> FLOOR(TRY_CAST($1 AS DOUBLE)) OR ABS(TRY_CAST($1 AS DOUBLE)) >= 9.007199254740992E15 AND TRY_CAST($1 AS BIGINT) IS NULL",
	"+(duration, time)": sql.OutsideTimes("$1 + " + sql.Milliseconds("$2")),
	"-(time, duration)": sql.OutsideTimes(sql.Milliseconds("$1") + " - $2"),

	"+(time, duration); .Add": sql.OutsideTimes(sql.Milliseconds("$1") + " + $2"),
})

// Fails returns a condition that holds where an expression would fail, or "" if it cannot. Where the
// condition does not hold, the expression has its value or, past a limit of Flink's, still fails the job.
func Fails(r relation.Relation, program *expr.Program, at config.Value) string {
	e := newExpression(r.Columns)
	t := program.Term()
	if e.write(t); e.problem != "" {
		return "" // evaluate reports it
	}
	condition := e.anyFailure(t, map[*expr.Term]string{})
	if e.problem != "" {
		report.Refuse(at, e.instead, "%s", e.problem)
	}
	return condition
}

// anyFailure asks about a term's arguments before it asks about the term, which runs them.
func (e *expression) anyFailure(t *expr.Term, known map[*expr.Term]string) string {
	condition, done := known[t]
	if done {
		return condition
	}
	var conditions []string
	for i, arg := range t.Arguments {
		condition := e.anyFailure(arg, known)
		if runs := runsWhere[t.Operation]; condition != "" && i > 0 && runs != nil {
			condition = "CASE WHEN " + e.fill(runs[i-1], t.Arguments[0]) + " THEN " + condition + " END"
		}
		conditions = append(conditions, condition)
	}
	conditions = append(conditions, e.failures[t]...)
	if template := failingWhere[signatureOf(t)] + failingWhere[t.Operation]; template != "" {
		conditions = append(conditions, e.fill(template, t.Arguments...))
	}
	if conditions = slices.DeleteFunc(conditions, func(c string) bool { return c == "" }); len(conditions) > 0 {
		condition = e.bounded("CASE WHEN " + strings.Join(conditions, " THEN TRUE WHEN ") + " THEN TRUE ELSE FALSE END")
	}
	known[t] = condition
	return condition
}

// runsWhere says, of the operators that do not always run their later arguments, when they run each.
var runsWhere = map[string][]string{
	"&&": {"$1 IS NOT FALSE"}, "||": {"$1 IS NOT TRUE"}, "??": {"$1 IS NULL"}, "?:": {"$1 IS TRUE", "$1 IS NOT TRUE"},
}
