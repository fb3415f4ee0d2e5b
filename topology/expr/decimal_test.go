package expr

import (
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

var decimalSchema = tuple.Schema{
	{Name: "price", Type: tuple.DecimalOf(2)}, {Name: "rate", Type: tuple.DecimalOf(3)}, {Name: "n", Type: tuple.Int},
	{Name: "x", Type: tuple.Float}, {Name: "s", Type: tuple.String}, {Name: "j", Type: tuple.JSON},
}

const mostCents = "999999999999999999999999999999999999.99"

// decimalChunk has an ordinary row, a negative one, one at the end of the range, and one of nils.
func decimalChunk(t testing.TB) *tuple.Chunk {
	chunk := tuple.NewChunk(decimalSchema)
	for _, row := range []string{`1.10 0.908 3 2.675 1.005 {"v":1.005}`, `-2.50 0 0 -0.5 1e2 {"v":"7"}`, mostCents + ` 1 1 1e300 many {}`, ``} {
		chunk.AppendNilRow()
		for i, text := range strings.Fields(row) {
			if err := chunk.Columns[i].ParsePlain(chunk.Len-1, []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return chunk
}

// Each line is an expression, then its results on decimalChunk.
const decimalCases = `
price + price => 2.20 -5.00 ! null
price - rate => 0.192 -2.500 ! null
price - n => -1.90 -2.50 999999999999999999999999999999999998.99 null
price * n => 3.30 0.00 MOST null
price * rate => 0.99880 0.00000 ! null
price * 1.2 => 1.320 -3.000 ! null
price * 1.20 => 1.3200 -3.0000 ! null
rate + 0.123_456_789_012_345_678_901 => 1.031456789012345678901 0.123456789012345678901 1.123456789012345678901 null
rate * -1e2 => -90.800 0.000 -100.000 null
n * 0.1 * rate => 0.2724 0.0000 0.1000 null
rate * (1 + 0.2) => 1.0896 0.0000 1.2000 null
rate * (n > 1 ? 0.9 : 1) => 0.8172 0.0000 1.0000 null
let vat = 0.2; rate * vat => 0.1816 0.0000 0.2000 null
price / 3 => 0.36666667 -0.83333333 ! null
price / rate => 1.21145374 ! ! null
n / price => 2.727273 0.000000 0.000000 null
price + nil => null null null null
[-price, abs(price), +price] => [-1.10,1.10,1.10] [2.50,2.50,-2.50] [-MOST,MOST,MOST] [null,null,null]
[floor(price), ceil(price), round(price)][:n + 3] => [1,2,1] [-3,-2,-3] [999999999999999999999999999999999999,1000000000000000000000000000000000000,1000000000000000000000000000000000000] null
round(rate, 2) => 0.91 0.00 1.00 null
round(price, 3) => 1.100 -2.500 ! null
round(rate * 500, -2) => 500 0 500 null
round(x, 2) => 2.68 -0.5 1e+300 null
round(x, n) => 2.675 -1 1e+300 null
round(x * 100, -2) => 300 -100 1e+302 null
round(x * 1e-50, 52) == x * 1e-50 ? "same" : string(round(x * 1e-50, 52)) => "2.68e-50" "same" "same" "same"
round(n * 15, -1) + round(n, 2) => 53 0 21 null
decimal("0.908") == rate => true false false false
decimal(0.10) => 0.10 0.10 0.10 0.10
decimal(n) => 3 0 1 null
decimal(n, 37) > 2 => true false false null
decimal(x, 2) => 2.68 -0.50 ! null
decimal(s, 2) => 1.01 100.00 ! null
decimal(j.v, 2) => 1.01 7.00 null null
decimal(price, 0) => 1 -3 1000000000000000000000000000000000000 null
int(price) => 1 -2 ! null
float(price) => 1.1 -2.5 1e+36 null
string(price) + type(price) => "1.10decimal" "-2.50decimal" "MOSTdecimal" null
toJSON({p: price}) => "{\"p\":1.10}" "{\"p\":-2.50}" "{\"p\":MOST}" "{\"p\":null}"
price == 1.1 => true false false false
price != nil => true true true false
price > rate => true false true null
price <= n => true true false null
price == rate + 0.192 => true false false true
price in 1..2 => true false false null
price in [1.1, 2] => true false false null
price ?? 0 => 1.10 -2.50 MOST 0.00
n > 0 ? rate : 0.5 => 0.908 0.500 1.000 0.500
max(rate, n, 0.5) => 3.000 0.500 1.000 null
sum([rate, 0.1, nil]) => 1.008 0.100 1.100 0.100
[min([rate, 10, nil, 0.5]), max([rate, 9, 10])] => [0.500,10.000] [0.000,10.000] [0.500,10.000] [0.500,10.000]
sort([rate, 10, 9], "desc") => [10.000,9.000,0.908] [10.000,9.000,0.000] [10.000,9.000,1.000] [10.000,9.000,null]
uniq(reverse([price, 1, price])) => [1.10,1.00] [-2.50,1.00] [MOST,1.00] [null,1.00]
reduce([rate, rate], #acc + #, 0) => 1.816 0.000 2.000 null`

func TestDecimals(t *testing.T) {
	chunk := decimalChunk(t)
	for line := range strings.Lines(strings.TrimSpace(strings.ReplaceAll(decimalCases, "MOST", mostCents))) {
		source, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		for range 2 { // the canonical source must mean the same
			program, errs := Compile(source, decimalSchema)
			if errs != nil {
				t.Errorf("%s: %v", source, errs)
				break
			}
			e := program.NewEvaluator()
			results(e, tuple.NewChunk(decimalSchema))
			if got := strings.Join(results(e, chunk), " "); got != want {
				t.Errorf("%s:\n got %s\nwant %s", source, got, want)
				break
			}
			source = program.String()
		}
	}
}

func TestDecimalMistakes(t *testing.T) {
	for source, want := range map[string]string{
		`price * x`:             "* cannot take a decimal(2) and a float: say how many places to keep, as in decimal(x, 2), or give up exactness with float(price)",
		`price * (1 / 3)`:       "* cannot take a decimal(2) and a float: say how many places to keep, as in decimal(1 / 3, 2)",
		`x == price`:            "== cannot take a decimal(2) and a float: say how",
		`price < j.v`:           `< cannot take a decimal(2) and json: say how many places to keep, as in decimal(j["v"], 2)`,
		`price in [x]`:          "in cannot take a decimal(2) and a list of float: convert the elements",
		`price ?? x`:            "the two sides of ?? must have one type, but are a decimal(2) and a float: say how",
		`price ** 2`:            "** cannot take a decimal(2) and an int: convert the decimal",
		`price + s`:             "+ cannot take a decimal(2) and a string",
		`decimal(s)`:            "decimal needs the number of places to keep of a string: write decimal(s, 2)",
		`decimal(x, n)`:         "the places of decimal must be a constant from 0 to 38",
		`round(price, 39)`:      "the places of round must be a constant from -38 to 38",
		`decimal("1,5")`:        `decimal("1,5"): it is not a number`,
		`decimal(n, 37) * rate`: "the result would have 40 places, and a decimal holds 38 digits: round an operand",
		`let a = 0.5; ` + strings.Repeat("let a = a + a; ", 40) + `price * a`: "the expression has more than 10000 parts",
	} {
		if _, errs := Compile(source, decimalSchema); len(errs) != 1 || !strings.HasPrefix(errs[0].Message+": "+errs[0].Hint, want) {
			t.Errorf("%s: got %v, want %s", source, errs, want)
		}
	}
}

func TestDecimalKernelsDoNotAllocate(t *testing.T) {
	chunk := decimalChunk(t).Window(0, 2)
	for _, source := range []string{`round(price * n * (1 - rate), 2) > 5`, `price / 3 + decimal(s, 2)`, `float(price) + round(x, 1)`} {
		program, _ := Compile(source, decimalSchema)
		e := program.NewEvaluator()
		if allocations := testing.AllocsPerRun(5, func() { e.Eval(chunk, 0) }); allocations > 0 {
			t.Errorf("%s allocates %v times", source, allocations)
		}
	}
}
