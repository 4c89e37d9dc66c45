package settings

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/typo"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
)

// kind is how a setting's text is read, and where the result goes.
type kind struct {
	// parse reads the value, or one item of a list.
	parse func(text string) (any, error)
	// assigner takes what parse gave, which is nothing for an empty value.
	assigner func(results []any) func(*target)
	isBool   bool
	isList   bool
	// commas says that a comma separates items, since no item can hold one.
	commas bool
}

func scalar[T any](parse func(string) (T, error), field func(*target) *T) kind {
	return kind{parse: untyped(parse), assigner: func(results []any) func(*target) {
		return func(t *target) {
			for _, result := range results {
				*field(t) = result.(T)
			}
		}
	}}
}

// list gives all jobs that inherit it the same slice.
func list[T any](parse func(string) (T, error), field func(*target) *[]T) kind {
	return kind{isList: true, parse: untyped(parse), assigner: func(results []any) func(*target) {
		var items []T
		for _, result := range results {
			items = append(items, result.(T))
		}
		return func(t *target) { *field(t) = slices.Clip(items) }
	}}
}

func untyped[T any](parse func(string) (T, error)) func(string) (any, error) {
	return func(text string) (any, error) { return parse(text) }
}

func commaList(parse func(string) (string, error), field func(*target) *[]string) kind {
	k := list(parse, field)
	k.commas = true
	return k
}

func text(field func(*target) *string) kind {
	return scalar(verbatim, field)
}

func boolean(field func(*target) *bool) kind {
	k := scalar(parseBool, field)
	k.isBool = true
	return k
}

func pointer[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		parsed, err := parse(text)
		return &parsed, err
	}
}

func verbatim(text string) (string, error) { return text, nil }

func parseSecret(text string) (Secret, error) { return Secret(text), nil }

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

func between(low, high int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err == nil && n >= low && n <= high {
			return n, nil
		}
		if high == math.MaxInt {
			return 0, fmt.Errorf("%q is not a whole number of %d or more, in plain digits", text, low)
		}
		return 0, fmt.Errorf("%q is not a whole number from %d to %d, in plain digits", text, low, high)
	}
}

func parseMebibytes(text string) (int, error) {
	n, err := between(1, 2047)(text)
	return n << 20, err
}

func parseRate(text string) (float64, error) {
	rate, err := strconv.ParseFloat(text, 64)
	if err != nil || rate < 0 || math.IsNaN(rate) || math.IsInf(rate, 0) {
		return 0, fmt.Errorf("%q is not a number of calls a second, such as 200 or 0.5", text)
	}
	return rate, nil
}

func parseTimeout(text string) (time.Duration, error) {
	timeout, err := duration.Parse(text)
	if err == nil && timeout == 0 {
		return 0, errors.New("every call needs a time limit: give one above 0, such as 30s")
	}
	return timeout, err
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		choice := strings.ToLower(text)
		if slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%q is not one of %s%s", text, strings.Join(choices, ", "), typo.Hint(typo.Near(text, choices)))
	}
}

func parseLevel(text string) (slog.Level, error) {
	var level slog.Level
	name, err := oneOf("debug", "info", "warn", "error")(text)
	if err == nil {
		err = level.UnmarshalText([]byte(name))
	}
	return level, err
}

func parseAddress(text string) (string, error) {
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", fmt.Errorf("%q is not an address: write host:port, or :port for every interface", text)
	}
	return text, nil
}
