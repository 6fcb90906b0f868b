package nestgen

import (
	"slices"

	"pgregory.net/rapid"
)

// Draws are the choices that make a nest. In each, 0 is the plainest option.
type Draws struct{ t *rapid.T }

// Pick returns a number below n. It is built from single bits because rapid's
// integers lean towards the ends of their range, which would skew the weights.
func (d *Draws) Pick(n int) int {
	return rapid.Custom(func(t *rapid.T) int {
		const bits = 8
		fraction := 0
		for range bits {
			fraction *= 2
			if rapid.Bool().Draw(t, "") {
				fraction++
			}
		}
		return fraction * n >> bits
	}).Draw(d.t, "")
}

// Between returns a number from low to high.
func (d *Draws) Between(low, high int) int { return low + d.Pick(high-low+1) }

// OneIn is true once in n times.
func (d *Draws) OneIn(n int) bool { return d.Pick(n) == n-1 }

// Repeat calls f from least to most times. Each call's draws are a group, which
// the shrinker can drop whole.
func (d *Draws) Repeat(least, most int, f func()) {
	outer := d.t
	defer func() { d.t = outer }()
	for count, more := 0, true; more; count++ {
		more = rapid.Custom(func(t *rapid.T) bool {
			d.t = t
			if wanted := d.OneIn(2); count >= most || count >= least && !wanted {
				return false
			}
			f()
			return true
		}).Draw(outer, "")
	}
}

// Choose returns one of the options.
func Choose[T any](d interface{ Pick(int) int }, options ...T) T {
	return options[d.Pick(len(options))]
}

// Shape is a family of nests that a generator G writes.
type Shape[G any] struct {
	Name   string
	Weight int
	Write  func(G)
}

// ChooseShape returns one of the shapes, by their weights.
func ChooseShape[G any](d *Draws, shapes []Shape[G]) Shape[G] {
	var weighted []Shape[G]
	for _, s := range shapes {
		weighted = append(weighted, slices.Repeat([]Shape[G]{s}, s.Weight)...)
	}
	return Choose(d, weighted...)
}

// AddOnce appends an item that the list lacks.
func AddOnce[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}
