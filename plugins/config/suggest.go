package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

const (
	longestSuggestion = 64
	longestListing    = 30
)

// Suggest returns `; did you mean "x"?` if a known word is close to word, or else "".
func Suggest(word string, known []string) string {
	if best := closest(word, known); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

// closest returns the known word that word is most likely a slip for, or "".
func closest(word string, known []string) string {
	if len(word) > longestSuggestion {
		return ""
	}
	typed := fold(word)
	best, bestDistance := "", min(3, (len(typed)+1)/3)+1
	for _, candidate := range known {
		if candidate == word || len(candidate) > longestSuggestion {
			continue
		}
		if d := distance(typed, fold(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	if best == "" {
		return abbreviation(word, known)
	}
	return best
}

// abbreviation returns the one known word that is word cut short, or written out.
func abbreviation(word string, known []string) string {
	const shortest = 3
	var found string
	for _, candidate := range known {
		related := strings.HasPrefix(candidate, word) || strings.HasPrefix(word, candidate)
		if !related || candidate == word || min(len(word), len(candidate)) < shortest || !isLetters(word+candidate) {
			continue
		}
		if found != "" {
			return ""
		}
		found = candidate
	}
	return found
}

func isLetters(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

// distance is the edit distance, with two swapped letters counted as one slip.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return d
}

// Listing joins names for a hint, leaving out the end of a long list.
func Listing(names []string) string {
	if len(names) > longestListing {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:longestListing], ", "), len(names)-longestListing)
	}
	return strings.Join(names, ", ")
}
