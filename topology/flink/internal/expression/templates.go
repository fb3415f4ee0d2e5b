package expression

import (
	"strings"

	"tridentctl/topology/flink/internal/sql"
)

// finite fails on a float that is infinite or not a number.
func finite(value string) string {
	return "CASE WHEN (" + value + ") * 0E0 <> 0E0 THEN " + sql.Failure("the result is not a finite number", "DOUBLE") + " ELSE " + value + " END"
}

func checked(operator string) string {
	return sql.Narrow(sql.Wide("$1") + " " + operator + " " + sql.Wide("$2"))
}

// whiteSpace is what Unicode, and so trim, counts as such.
const whiteSpace = "\t\n\v\f\r \u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"

// templates has the SQL of each operation, by its name alone or with its arguments' types.
// A duration is a number of milliseconds.
var templates = bySignature(map[string]string{
	"&&": "($1 AND $2)",
	"||": "($1 OR $2)",
	"!":  "(NOT $1)",
	"??": "CASE WHEN $1 IS NULL THEN $2 ELSE $1 END", // COALESCE would run both sides
	"?:": "CASE WHEN $1 THEN $2 ELSE $3 END",

	"+(int, int); +(duration, duration)":              checked("+"),
	"-(int, int); -(duration, duration)":              checked("-"),
	"*(int, int); *(duration, int); *(int, duration)": checked("*"),
	"-(int); -(duration)":                             sql.Narrow("-" + sql.Wide("$1")),
	"abs(int); abs(duration)":                         sql.Narrow("ABS(" + sql.Wide("$1") + ")"),
	"+(float, float)":                                 "($1 + $2)",
	"-(float, float)":                                 "($1 - $2)",
	"*(float, float)":                                 "(0E0 - (0E0 - $1) * $2)", // never -0, and the planner would drop a + 0
	"-(float)":                                        "(0E0 - $1)",
	"abs(float)":                                      "ABS($1)",
	"floor(float)":                                    "FLOOR($1)",
	"ceil(float)":                                     "(0E0 - FLOOR(0E0 - $1))",
	"round(float)":                                    "ROUND($1, 0)",
	"**":                                              finite("POWER($1, $2)"),
	"log2":                                            finite("LOG2($1)"),

	"+(int); +(float); floor(int); ceil(int); round(int); int(int); float(float); string(string); .In; .UTC": "$1",

	"bitnot":       "(-1 - CAST($1 AS BIGINT))",
	"abs(decimal)": "ABS($1)",
	"int(decimal)": sql.Narrow("$1"),

	"convert(int); float(decimal)": "CAST($1 AS DOUBLE)",
	"int(float)":                   "CASE WHEN ABS($1) >= 9.223372036854775808E18 THEN " + sql.Failure("integer overflow", "BIGINT") + " ELSE CAST($1 AS BIGINT) END",
	"int(bool)":                    "CAST($1 AS BIGINT)",
	"string(int); string(decimal); toJSON(int); toJSON(decimal)": "CAST($1 AS STRING)",
	"string(bool)": "LOWER(CAST($1 AS STRING))",
	"string(time)": sql.WriteTime("$1"),

	"+(string, string)":          "($1 || $2)",
	"len(string)":                "CHAR_LENGTH($1)",
	"lower":                      "LOWER($1)",
	"upper":                      "UPPER($1)",
	"trim(string)":               "BTRIM($1, " + sql.Text(whiteSpace) + ")",
	"trim(string, string)":       "BTRIM($1, $2)",
	"contains":                   "(POSITION($2 IN $1) > 0)",
	"indexOf":                    "(POSITION($2 IN $1) - 1)",
	"lastIndexOf":                "CASE WHEN POSITION($2 IN $1) = 0 THEN -1 ELSE CHAR_LENGTH($1) - CHAR_LENGTH($2) + 1 - POSITION(REVERSE($2) IN REVERSE($1)) END",
	"toBase64":                   "TO_BASE64($1)",
	"trimPrefix(string)":         "REGEXP_REPLACE($1, '^ ', '')",
	"trimSuffix(string)":         `REGEXP_REPLACE($1, ' \z', '')`,
	"startsWith; hasPrefix":      "STARTSWITH($1, $2)",
	"endsWith; hasSuffix":        "ENDSWITH($1, $2)",
	"trimPrefix(string, string)": "CASE STARTSWITH($1, $2) WHEN TRUE THEN SUBSTRING($1 FROM CHAR_LENGTH($2) + 1) WHEN FALSE THEN $1 END",
	"trimSuffix(string, string)": "CASE ENDSWITH($1, $2) WHEN TRUE THEN SUBSTRING($1 FROM 1 FOR CHAR_LENGTH($1) - CHAR_LENGTH($2)) WHEN FALSE THEN $1 END",
	"words":                      `REGEXP_EXTRACT_ALL($1, '\S+', 0)`,

	"len(list)":     "CARDINALITY($1)",
	"first(list)":   "($1)[1]",
	"last(list)":    "(ARRAY_REVERSE($1))[1]",
	"reverse(list)": "ARRAY_REVERSE($1)",
	"uniq(list)":    "ARRAY_DISTINCT($1)",

	"now":                     sql.CurrentTime,
	"+(time, duration); .Add": sql.FromMilliseconds(sql.Milliseconds("$1") + " + $2"),
	"+(duration, time)":       sql.FromMilliseconds("$1 + " + sql.Milliseconds("$2")),
	"-(time, duration)":       sql.FromMilliseconds(sql.Milliseconds("$1") + " - $2"),
	"-(time, time); .Sub":     "(" + sql.Milliseconds("$1") + " - " + sql.Milliseconds("$2") + ")",
	".Unix":                   sql.Seconds("$1"),
	".UnixMilli":              sql.Milliseconds("$1"),
	".UnixMicro":              "(" + sql.Milliseconds("$1") + " * 1000)",
	".UnixNano":               "(" + sql.Milliseconds("$1") + " * 1000000)",
	".Nanosecond":             "(CAST(DATE_FORMAT($1, 'SSS') AS BIGINT) * 1000000)",
	".Microseconds":           "(CAST($1 AS BIGINT) * 1000)",
	".Nanoseconds":            sql.Narrow(sql.Wide("$1") + " * 1000000"),
	".Milliseconds":           "$1",
	".Seconds":                "($1 / 1E3)",
	".Minutes":                "($1 / 6E4)",
	".Hours":                  "($1 / 3.6E6)",
})

func bySignature(shared map[string]string) map[string]string {
	all := map[string]string{}
	for signatures, template := range shared {
		for signature := range strings.SplitSeq(signatures, "; ") {
			all[signature] = template
		}
	}
	return all
}
