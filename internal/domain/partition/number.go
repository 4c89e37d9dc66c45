package partition

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

const maxDecimalDigits = 38

// numberSyntax captures the digits before and after the point, and the exponent.
var numberSyntax = regexp.MustCompile(`^[+-]?(?:(\d+)\.?|(\d*)\.(\d+))(?:[eE]([+-]?\d{1,3}))?$`)

// beyondNumbers are Java's words for what is no finite number, ranked as SQL orders them around the others.
var beyondNumbers = map[string]int{"-Infinity": -1, "Infinity": 1, "NaN": 2}

func readInteger(value string, bits int) (string, fit) {
	number, err := strconv.ParseInt(value, 10, bits)
	if err != nil {
		return readWholeFloat(value, bits)
	}
	if '1' <= value[0] && value[0] <= '9' {
		return value, castable
	}
	return strconv.FormatInt(number, 10), castable
}

// floatSyntax is how Python and Java print a float that is whole: 7.0, 1.2E7.
var floatSyntax = regexp.MustCompile(`^[+-]?\d+\.\d+(?:[eE]\+?\d{1,2})?$`)

// firstInexact is the first whole number that a double shares with its neighbour.
const firstInexact = 1 << 53

// readWholeFloat reads a whole number that its writer held as a float, as pandas does once a value is missing.
func readWholeFloat(value string, bits int) (string, fit) {
	if !floatSyntax.MatchString(value) {
		return value, misfit
	}
	exact, _, ok := parseNumber(value)
	if !ok || !exact.IsInt() {
		return value, misfit
	}
	text := exact.Num().String()
	number, err := strconv.ParseInt(text, 10, bits)
	switch {
	case err != nil:
		return value, misfit
	case number <= -firstInexact || number >= firstInexact:
		return value, lossy
	}
	return text, foreign
}

// parseNumber returns a number exactly, and the power of ten of its last digit that is not zero.
func parseNumber(value string) (number *big.Rat, lastPlace int, ok bool) {
	parts := numberSyntax.FindStringSubmatch(value)
	if parts == nil {
		return nil, 0, false
	}
	number, ok = new(big.Rat).SetString(value)
	digits := parts[1] + parts[2] + parts[3]
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return number, 0, ok
	}
	exponent, _ := strconv.Atoi(parts[4]) // no exponent is 0
	return number, exponent - len(parts[3]) + len(digits) - len(significant), ok
}

// readDecimal drops the zeros at the end, as Hive does.
func readDecimal(value string, precision, scale int) (string, fit) {
	number, lastPlace, ok := parseNumber(value)
	if !ok {
		return value, misfit
	}
	if -lastPlace > scale {
		return value, lossy
	}
	text := number.FloatString(max(-lastPlace, 0))
	whole, _, _ := strings.Cut(text, ".")
	if len(strings.TrimLeft(whole, "-0")) > precision-scale {
		return value, misfit
	}
	return text, castable
}

func readFloat(value string, bits int) (string, fit) {
	if beyondNumbers[value] != 0 {
		return value, castable
	}
	exact, lastPlace, ok := parseNumber(value)
	number, err := strconv.ParseFloat(value, bits)
	if !ok || err != nil {
		return value, misfit
	}
	// However many digits a writer prints of a float, the last is off by less than one.
	off := new(big.Rat).Sub(exact, new(big.Rat).SetFloat64(number))
	allowed, _ := new(big.Rat).SetString("1e" + strconv.Itoa(lastPlace))
	if allowed == nil || off.Abs(off).Cmp(allowed) >= 0 {
		return value, lossy
	}
	return javaFloat(number, bits), castable
}

// javaFloat prints as Java's Double.toString and Float.toString do, except that zero has no sign.
func javaFloat(number float64, bits int) string {
	if number == 0 {
		return "0.0"
	}
	if size := math.Abs(number); 1e-3 <= size && size < 1e7 {
		text := strconv.FormatFloat(number, 'f', -1, bits)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return text
	}
	text := strconv.FormatFloat(number, 'e', -1, bits)
	if !strings.Contains(text, ".") {
		text = strconv.FormatFloat(number, 'e', 1, bits)
	}
	digits, exponent, _ := strings.Cut(text, "e")
	power, _ := strconv.Atoi(exponent) // FormatFloat wrote it
	return digits + "E" + strconv.Itoa(power)
}

func compareNumbers(a, b string) int {
	if order := cmp.Compare(beyondNumbers[a], beyondNumbers[b]); order != 0 {
		return order
	}
	x, _, xOK := parseNumber(a)
	y, _, yOK := parseNumber(b)
	if !xOK || !yOK {
		return strings.Compare(a, b)
	}
	return x.Cmp(y)
}
