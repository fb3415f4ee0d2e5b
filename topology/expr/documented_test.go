package expr

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	library "github.com/expr-lang/expr"
	"github.com/expr-lang/expr/builtin"
)

// builtinUses calls every built-in of the library.
const builtinUses = `
[trim(" a "), trim("_a_", "_"), trimPrefix("ab", "a"), trimSuffix("ab", "b"), upper("a"), lower("A"), repeat("a", 2), replace("aba", "a", "c")]
[split("a,b,c", ","), split("a,b,c", ",", 2), splitAfter("a,b,c", ","), splitAfter("a,b,c", ",", 2)]
[indexOf("aba", "a"), lastIndexOf("aba", "a"), hasPrefix("ab", "a"), hasSuffix("ab", "a"), len("été")]
[now().Year() > 1900, duration("1h").Seconds(), (date("2023-08-14") - date("2023-08-13")).Hours()]
[date("2023-08-14T01:02:03Z").Unix(), date("14/08/2023", "02/01/2006").YearDay()]
date("2023-08-14 00:30:00", "2006-01-02 15:04:05", "Europe/Zurich").Hour()
date("2023-08-14 00:30:00", "2006-01-02 15:04:05", "Europe/Zurich").UTC().Hour()
date("2023-08-14 23:00:00").In(timezone("Europe/Zurich")).Format("Mon 15:04 MST -07:00")
date("2023-10-28 12:00:00").In(timezone("Europe/Zurich")).AddDate(0, 0, 1).Unix()
(date("2023-08-14").In(timezone("Asia/Tokyo")) + duration("20h")).Day()
let zone = timezone("Asia/Tokyo"); let local = date("2023-08-14").In(zone); local.Hour()
[max(1, 2), min(1, 2.5), max([1, 3]), min([2, 3]), abs(-1), log2(8), ceil(1.5), floor(1.5), round(1.5)]
[all([1, 2], # > 1), any([1, 2], # > 1), one([1, 2], # > 1), none([1, 2], {# > 1})]
[map([{a: 1}, {a: 2}], .a), filter([1, 2], # > 1), map([5, 6], #index)]
[find([1, 2, 3], # > 1), findIndex([1, 2, 3], # > 1), findLast([1, 2, 3], # > 1), findLastIndex([1, 2, 3], # > 1)]
groupBy(["a", "bb", "c"], string(len(#)))["1"]
[count([true, false]), count([1, 2], # > 1), sum([1, 2]), sum([{a: 1}], .a), mean([1, 2]), median([1, 2, 9])]
[concat([1], [2], [3]), flatten([1, [2, [3]]]), uniq([1, 1, 2]), take([1, 2], 1), reverse([1, 2])]
[join(["a", "b"]), join(["a", "b"], ","), first([1, 2]), last([1, 2]), get([1, 2], 1), get({a: 1}, "a")]
[reduce(1..4, #acc * #), reduce(1..4, #acc + #, 10)]
[sort([2, 1]), sort([1, 2], "desc"), sortBy([1, 2], -#), sortBy([{a: 1}, {a: 2}], .a, "desc")]
[keys({a: 1}), values({a: 1}), toPairs({a: 1}), merge({a: 1}, {b: 2}).b, fromPairs([["a", 1]]).a]
[type(1), type(1.5), type("a"), type(true), type([1]), type({a: 1})]
[int("12"), int(1.9), float("1.5"), string(12), fromJSON(toJSON({a: [1]})), fromBase64(toBase64("a"))]
[bitand(6, 3), bitor(6, 3), bitxor(6, 3), bitnand(6, 3), bitnot(6), bitshl(6, 1), bitshr(-6, 1), bitushr(6, 1)]
[0x2a, 0o52, 0b101010, 1_000, .5, 2 ^ 3, 7 % 4, /* a comment */ [1, 2, 3][1:], {a: {b: 1}}?.a?.b, "a" in {a: 1}]
`

func TestBuiltinsAgreeWithTheLibrary(t *testing.T) {
	for _, name := range builtin.Names {
		if !strings.Contains(builtinUses, name+"(") {
			t.Errorf("%s is not tried", name)
		}
	}
	for source := range strings.Lines(strings.TrimSpace(builtinUses)) {
		value, err := library.Eval(source, nil)
		if err != nil {
			t.Fatal(err)
		}
		want, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		if got := results(mustCompile(t, source).NewEvaluator(), testChunk(t))[0]; !bytes.Equal([]byte(got), want) {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestZoneFollowsATime(t *testing.T) {
	for source, want := range map[string]string{
		`at.In(timezone("Europe/Paris")).Hour()`:                     "15 2 null",
		`format_time(at.In("Asia/Tokyo"), "%H")`:                     `"23" "10" null`,
		`truncate_time(at.In("Asia/Tokyo"), "1d")`:                   `"2024-03-04T15:00:00Z" "2024-10-26T15:00:00Z" null`,
		`(ok ? at.In("Asia/Tokyo") : now().In("Asia/Tokyo")).Hour()`: "23 9 9",
		`at.In("Asia/Tokyo") == at`:                                  "true true true",
	} {
		if got := results(mustCompile(t, source).NewEvaluator(), testChunk(t)); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
	for source, want := range map[string]string{
		`(ok ? at.In("Asia/Tokyo") : at).Hour()`: "Hour needs one zone",
		`at.In(timezone("Mars/Olympus"))`:        "unknown time zone",
		`at.In(timezone(s))`:                     "must be a constant",
		`b"bytes"`:                               "no field type",
		`at.Location()`:                          "unknown method",
	} {
		if _, errs := Compile(source, testSchema); len(errs) != 1 || !strings.Contains(errs[0].Message, want) {
			t.Errorf("%s: got %v, want %q", source, errs, want)
		}
	}
}
