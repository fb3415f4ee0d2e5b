package expr

import (
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

var testSchema = tuple.Schema{
	{Name: "n", Type: tuple.Int}, {Name: "count", Type: tuple.Int}, {Name: "x", Type: tuple.Float},
	{Name: "s", Type: tuple.String}, {Name: "ok", Type: tuple.Bool}, {Name: "at", Type: tuple.Time},
	{Name: "j", Type: tuple.JSON}, {Name: "tags", Type: tuple.List}, {Name: "unit price", Type: tuple.Int},
}

// testChunk has an ordinary row, an awkward one, and one of nils.
func testChunk(t testing.TB) *tuple.Chunk {
	t.Helper()
	rows := [][]string{
		{`7`, `2`, `1.5`, `"the cow"`, `true`, `"2024-03-05T14:30:00Z"`,
			`{"id":9007199254740993,"u":{"name":"A\u006en"},"v":[1,2.5,null],"k":"a,\"}"}`, `["a",1]`, `3`},
		{`0`, `9223372036854775807`, `-2.5`, `" Été "`, `false`, `"2024-10-27T01:30:00Z"`, `{"id":1,"u":null}`, `[]`, `4`},
		slices.Repeat([]string{"null"}, len(testSchema)),
	}
	chunk := tuple.NewChunk(testSchema)
	chunk.Len = len(rows)
	for _, row := range rows {
		for k, value := range row {
			if err := setFromJSON(chunk.Columns[k], addRow(chunk.Columns[k]), []byte(value)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return chunk
}

func mustCompile(t testing.TB, source string) *Program {
	t.Helper()
	program, errs := Compile(source, testSchema)
	if errs != nil {
		t.Fatalf("%s: %v", source, errs)
	}
	return program
}

// results shows each row as JSON, or ! if it failed.
func results(e *Evaluator, chunk *tuple.Chunk) []string {
	values, failures := e.Eval(chunk, 1e9)
	shown := make([]string, values.Len())
	for i := range shown {
		shown[i] = string(values.FormatJSON(nil, i))
	}
	for _, failure := range failures {
		shown[failure.Row] = "!"
	}
	return shown
}

// Each line is an expression, then its results on testChunk.
const evalCases = `
n + 1 => 8 1 null
count + 1 => 3 ! null
count * 2 => 4 ! null
-count - 2 => -4 ! null
n * -1.5 => -10.5 0 null
14 / n => 2 ! null
15 % n => 1 ! null
x ** 0.5 > 1 => true ! null
n != 0 && 14 / n > 1 => true false null
n == 0 ? 0 : 14 / n => 2 0 null
n > 1 ? 1 : 0 => 1 0 0
ok ? n : nil => 7 null null
ok ? nil : n => null 0 null
ok ? n : 5 => 7 5 5
if ok { s } else { "no" } => "the cow" "no" "no"
ok || nil => true null null
ok and nil => null false null
not ok => false true null
n == nil => false false true
n != 7 => false true true
n ?? x ?? 4 => 7 0 4
0 < n < 8 => true false null
$env["unit price"] * n => 21 0 null
count([ok, true], #) + n => 9 1 null
let d = n * 2; ok ? (n > 1 ? d + 1 : 0) : d - 1 => 15 -1 null
[abs(x), floor(x), ceil(x), round(x)] => [1.5,1,2,2] [2.5,-3,-2,-3] [null,null,null,null]
max(n, x, 1) => 7 1 null
int(x) => 1 -2 null
int(string(count)) => 2 9223372036854775807 null
int(s) => ! ! null
float(" 1.5") + n => 8.5 1.5 null
s == "the cow" => true false false
s + "!" => "the cow!" " Été !" null
len(s) => 7 5 null
upper(trim(s)) => "THE COW" "ÉTÉ" null
lower(s) => "the cow" " été " null
trim(s, "t w") => "he co" "Été" null
trimSuffix(trimPrefix(s, "the")) => " cow" " Été" null
s[1:3] => "he" "Ét" null
s[-2] => "o" "é" null
indexOf(s, "t") => 0 2 null
s not contains "cow" => false true null
s startsWith "the" && s endsWith "w" => true false null
s matches "^t.e" => true false null
"the cow" matches s => true false null
replace(s, " ", "__", 1) => "the__cow" "__Été " null
replace(s[:2], "", "-") => "-t-h-" "- -É-" null
split(s, " ") => ["the","cow"] ["","Été",""] null
split(s, "", 3) => ["t","h","e cow"] [" ","É","té "] null
words(s)[1] => "cow" null null
s | words() | last() => "cow" "Été" null
join(words(s)[:5], "+") => "the+cow" "Été" null
capture(s, "(t)(x)?h(.*)") => ["t",null,"e cow"] null null
repeat(s, count) => "the cowthe cow" ! null
1..count => [1,2] ! null
let r = repeat(s, 100000); len(string(map(1..1000, r))) > 0 => ! ! true
count in 1..1000000000000 => true false null
s in ["the cow", nil] => true false null
n not in [7, 8] => false true null
x in [1, 1.5] => true false null
"a" in tags => true false null
"k" in j => true false null
j.id => 9007199254740993 1 null
j.id == 9007199254740992 => false false false
j.id > 9007199254740992 => true false null
j.id + 1 => ! 2 null
int(j.id) + 1 => 9007199254740994 2 null
j?.u?.name == "Ann" => true false false
j.u.name ?? "nobody" => "Ann" "nobody" "nobody"
j.v[1] * 2 => 5 null null
j.v[-1] => null null null
j.k + "" => "a,\"}" null null
len(j) => 4 2 null
keys(j) => ["id","u","v","k"] ["id","u"] null
toPairs(j)[0] => ["id",9007199254740993] ["id",1] null
fromJSON(toJSON(j)).id => 9007199254740993 1 null
merge(j, {z: 1}).id => 9007199254740993 1 null
fromPairs([["a", n]]) => {"a":7} {"a":0} {"a":null}
{a: n, b: 2} == fromJSON('{"b": 2.0, "a": 7}') => true false false
at > "2024-06-01" => false true null
(at - date("2024-03-05")).Hours() < 15 => true false null
at + duration("1d1h") => "2024-03-06T15:30:00Z" "2024-10-28T02:30:00Z" null
at + duration("90000d") => ! ! null
at.Hour() => 14 1 null
at.AddDate(0, 1, 0).Format("Jan") => "Apr" "Nov" null
now().Unix() => 1 1 1
format_time(at, "%H:%M", "Europe/Paris") => "15:30" "02:30" null
parse_time(format_time(at, "%F %R", "Europe/Paris"), "%F %R", "Europe/Paris") == at => true ! true
parse_time(n, "unix") => "1970-01-01T00:00:07Z" "1970-01-01T00:00:00Z" null
truncate_time(at, "365d") => "2023-12-19T00:00:00Z" "2023-12-19T00:00:00Z" null
truncate_time(at, "1h") => "2024-03-05T14:00:00Z" "2024-10-27T01:00:00Z" null
truncate_time(at, "1d", "Europe/Paris") => "2024-03-04T23:00:00Z" "2024-10-26T22:00:00Z" null
map(words(s), len(#) + n + #index) => [10,11] [3] null
map(1..2, map(1..#, # * n)) => [[7],[7,14]] [[0],[0,0]] [[null],[null,null]]
filter(j.v, # > 1) => [2.5] null null
all(tags, # == "a") => false true null
find(words(s), # contains "c") => "cow" null null
findLastIndex(words(s), len(#) == 3) => 1 0 null
sum([count, 1, nil]) => 3 ! 1
sortBy(words(s), #) => ["cow","the"] ["Été"] null
groupBy(1..3, # % 2) => {"1":[1,3],"0":[2]} {"1":[1,3],"0":[2]} {"1":[1,3],"0":[2]}
reduce(words(s), # + #acc) => "cowthe" "Été" null
reduce(1..n, #acc + # / 2, 0) => 14 0 null
sort(concat(words(s), ["a"]), "desc") => ["the","cow","a"] ["Été","a"] null
uniq(flatten([[n], [7]])) => [7] [0,7] [null,7]
max([n, nil]) => 7 0 null
mean([n, 1]) => 4 0.5 1
median(n, 1, 2) => 2 1 null
fromBase64(toBase64(s)) == s => true true true
bitand(n, 3) => 3 0 null
type(j.id) => "int" "int" null`

func TestEval(t *testing.T) {
	chunk := testChunk(t)
	for line := range strings.Lines(strings.TrimSpace(evalCases)) {
		source, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		t.Run(source, func(t *testing.T) {
			program := mustCompile(t, source)
			again := mustCompile(t, program.String())
			if again.String() != program.String() {
				t.Errorf("%s reads back as %s", program, again)
			}
			reused := program.NewEvaluator()
			for _, e := range []*Evaluator{reused, reused, again.NewEvaluator()} {
				if got := results(e, tuple.NewChunk(testSchema)); len(got) > 0 {
					t.Fatalf("no rows gave %v", got)
				}
				if got := strings.Join(results(e, chunk), " "); got != want {
					t.Fatalf("got %s, want %s", got, want)
				}
			}
		})
	}
}

func TestFailureNamesPartAndValues(t *testing.T) {
	_, failures := mustCompile(t, "ok ? 1 : 1 + x / n + count * 2").NewEvaluator().Eval(testChunk(t), 0)
	const want = "x / n: division by zero (x is -2.5, n is 0)"
	if len(failures) != 1 || failures[0].Row != 1 || failures[0].Err.Error() != want {
		t.Fatalf("got %v, want row 1: %s", failures, want)
	}
}

func TestFieldIsNotCopied(t *testing.T) {
	chunk := testChunk(t)
	if got, _ := FieldRef(testSchema, 3).NewEvaluator().Eval(chunk, 0); got != chunk.Columns[3] {
		t.Fatal("a bare field was copied")
	}
}

func TestKernelsDoNotAllocate(t *testing.T) {
	chunk := testChunk(t)
	for _, source := range []string{
		`words(s)`, `s == "a" || n > 1`, `ok ? upper(s) : trim(s, " ") + "x"`, `n ?? 3`, `split(s, " ")[0]`, `j.v[1] * 2`,
		`s in ["a"]`, `at.Hour()`, `filter(words(s), len(#) > n)`, `[s, s]`, `ok ? words(s) : []`, `len(s[1:])`,
	} {
		e := mustCompile(t, source).NewEvaluator()
		if allocations := testing.AllocsPerRun(5, func() { e.Eval(chunk, 0) }); allocations > 0 {
			t.Errorf("%s allocates %v times", source, allocations)
		}
	}
}
