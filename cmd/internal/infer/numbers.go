package infer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// safeDigits is how many digits a float always keeps. A longer whole number is
// nearly always an id, which other programs would round on reading our output.
const safeDigits = 15

// numberStyle is one way of writing numbers. A file has one.
type numberStyle struct {
	decimal, thousands string
	pattern            func() *regexp.Regexp
	// unsure is set if nothing in the file tells whether this mark parts thousands or decimals.
	unsure string
	// isTyped is set if the file itself tells numbers from text, as JSON does.
	isTyped bool
}

func newNumberStyle(decimal, thousands string) numberStyle {
	whole := `\d*`
	if thousands != "" {
		whole += `|[1-9]\d{0,2}(?:` + regexp.QuoteMeta(thousands) + `\d{3})+`
	}
	pattern := `^([-+]?)(` + whole + `)(?:` + regexp.QuoteMeta(decimal) + `(\d+))?([eE][-+]?\d{1,3})?$`
	return numberStyle{decimal: decimal, thousands: thousands, pattern: lazily(pattern)}
}

var (
	plainStyle = newNumberStyle(".", "")
	jsonStyle  = numberStyle{decimal: ".", pattern: plainStyle.pattern, isTyped: true}
	// numberStyles has the simpler of two that fit first.
	numberStyles = []numberStyle{
		plainStyle, newNumberStyle(",", ""), newNumberStyle(".", ","), newNumberStyle(",", "."),
		newNumberStyle(".", " "), newNumberStyle(",", " "), newNumberStyle(".", "'"),
	}
	typesetMarks = strings.NewReplacer("\u00a0", " ", "\u2009", " ", "\u202f", " ", "\u2019", "'", "\u2212", "-")
)

// findNumberStyle returns the style that fits the most columns.
func findNumberStyle(columns [][]string, delimiter rune) numberStyle {
	fitted := make([]int, len(numberStyles))
	for _, cells := range columns {
		_, values := splitNils(cells)
		marked := slices.DeleteFunc(slices.Clone(values), isDigits)
		for i, style := range numberStyles {
			if !slices.ContainsFunc(marked, func(v string) bool { return !style.pattern().MatchString(typesetMarks.Replace(v)) }) {
				fitted[i]++
			}
		}
	}
	best := slices.Index(fitted, slices.Max(fitted))
	style := numberStyles[best]
	for i, rival := range numberStyles {
		if fitted[i] == fitted[best] && rival.decimal != style.decimal {
			// Programs write 1.234 for a fraction, but a spreadsheet that saves with semicolons means thousands.
			style.decimal, style.unsure = ".", ","
			if delimiter == ';' {
				style.unsure = ",."
			}
			if style.thousands != " " {
				style.thousands = ""
			}
			style.pattern = newNumberStyle(style.decimal, style.thousands).pattern
			break
		}
	}
	return style
}

func isDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

var (
	numberLike = lazily(`^-?\d+([.,]\d+)*$`)
	amountLike = lazily(`^[^\pL\pN]{0,3}\pN[\pN.,]*[^\pL\pN]{0,3}$`) // also $5, 5 % and (5)
)

// typeNumbers makes f an int, a float or a decimal, or leaves it and says why.
func (f *Field) typeNumbers(values []string, style numberStyle) {
	found := "int"
	for i, value := range values {
		isWhole, obstacle := style.read(value)
		if obstacle != "" {
			if i > 0 || amountLike().MatchString(value) || obstacle != notNumber {
				f.Note = excerpt(value) + " " + obstacle
			}
			return
		}
		if !isWhole {
			found = "float"
		}
	}
	f.Type, f.Amount = found, !isCode(f.From)
	// A program that always writes two places will go on doing so. With any other, a later value might not fit the scale.
	if found == "float" && namesMoney(f.From) && !slices.ContainsFunc(values, func(v string) bool { return !style.hasCents(v) }) {
		f.Type, f.Scale = "decimal", centPlaces
	}
	if whole, _, _ := strings.Cut(values[0], style.decimal); len(whole) == 5 && endsIn(f.From, dateWords) {
		f.Amount, f.Note = false, "it may be a spreadsheet's count of days; if so, format the column as a date before saving"
	}
	if found == "int" && namesATime(f.From) {
		f.Amount = false
		if unit := map[int]string{10: "unix", 13: "unix_ms"}[len(values[0])]; unit != "" {
			f.Note = "if it is a time, write {type: time, format: " + unit + "}"
		}
	}
}

const centPlaces = 2

func (s numberStyle) hasCents(value string) bool {
	_, fraction, _ := strings.Cut(value, s.decimal)
	return len(fraction) == centPlaces && isDigits(fraction)
}

const notNumber = "is not a number"

// read returns why a value cannot be kept as a number, if it cannot.
func (s numberStyle) read(value string) (isWhole bool, obstacle string) {
	if strings.ContainsAny(value, s.unsure) && numberLike().MatchString(value) {
		return false, "may have decimals or thousands; set decimal or thousands, then a type"
	}
	parts := s.pattern().FindStringSubmatch(typesetMarks.Replace(value))
	if parts == nil || parts[2]+parts[3] == "" {
		return false, notNumber
	}
	sign, whole, fraction, exponent := parts[1], strings.ReplaceAll(parts[2], s.thousands, ""), parts[3], parts[4]
	isWhole = fraction+exponent == ""
	switch {
	case len(whole) > 1 && whole[0] == '0':
		return false, "would lose its leading zero"
	case sign == "+" && isWhole:
		return false, "would lose its plus sign"
	case isWhole && len(whole) > safeDigits:
		return false, "is too long to be an amount"
	case !s.isTyped && fraction == "" && exponent != "" && isDigits(exponent[1:]):
		return false, "may be a code, not a power of ten"
	case !isWhole && !floatKeeps(whole, fraction, exponent):
		return false, "has more digits than a float keeps"
	}
	return isWhole, ""
}

// floatKeeps reports whether a float gives the same digits back.
func floatKeeps(whole, fraction, exponent string) bool {
	x, err := strconv.ParseFloat("0"+whole+"."+fraction+exponent, 64)
	digits := strings.Trim(whole+fraction, "0")
	if err != nil || digits == "" {
		return err == nil
	}
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(x, 'e', len(digits)-1, 64), "e")
	return strings.Replace(mantissa, ".", "", 1) == digits
}
