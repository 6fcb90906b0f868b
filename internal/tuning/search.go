package tuning

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"heddle/internal/plan"
)

// Search proposes settings for one region. It starts from heddle's own choice and changes one knob at a time,
// going on in a direction that gains. Then it changes several at random.
type Search struct {
	Entry
	settings []plan.Setting
	seeds    []plan.Knobs
	moves    []move
	proposed []plan.Knobs
	random   *rand.Rand
}

// move scales a knob, or flips one that is only on or off.
type move struct {
	plan.Setting
	factor float64
}

// NewSearch returns one that first tries what the file holds for the region, on this device and on others.
func NewSearch(e Entry, settings []plan.Setting, known *File) *Search {
	s := &Search{Entry: e, settings: settings, proposed: []plan.Knobs{{}}, random: rand.New(rand.NewPCG(1, 1))} //nolint:gosec // each device should try the same
	for _, other := range known.Entries {
		if other.Key == e.Key && other.Device == e.Device {
			s.seeds = slices.Insert(s.seeds, 0, other.Knobs)
		} else if other.Key == e.Key {
			s.seeds = append(s.seeds, other.Knobs)
		}
	}
	// The sizes of tiles matter most, and those of chunks least.
	slices.SortStableFunc(s.settings, func(a, b plan.Setting) int { return minor(a) - minor(b) })
	for _, factors := range [][]float64{{2, 0.5}, {1.4, 0.7}, {4, 0.25}} {
		for _, setting := range s.settings {
			for _, factor := range factors {
				s.moves = append(s.moves, move{setting, factor})
			}
		}
	}
	return s
}

func minor(s plan.Setting) int {
	if s.Name == "chunk-work" || s.Name == "chunks-in-turn" {
		return 1
	}
	return 0
}

// valueIn returns what a knob is set to, or else heddle's own choice.
func valueIn(knobs plan.Knobs, s plan.Setting) int {
	if value, given := knobs[s.Name]; given {
		return value
	}
	return s.Value
}

func (m move) from(knobs plan.Knobs) plan.Knobs {
	value := valueIn(knobs, m.Setting)
	if m.Most == 1 {
		value = 1 - value
	} else {
		value = min(max(int(math.Round(float64(value)*m.factor)), m.Least), m.Most)
	}
	moved := plan.Knobs{}
	maps.Copy(moved, knobs)
	if moved[m.Name] = value; value == m.Value {
		delete(moved, m.Name)
	}
	return moved
}

// Next returns a setting that has not been proposed, or nil if it finds none.
func (s *Search) Next() plan.Knobs {
	const mostRepeats = 200
	for range len(s.seeds) + len(s.moves) + mostRepeats {
		knobs := s.Knobs
		switch {
		case len(s.seeds) > 0:
			knobs, s.seeds = s.seeds[0], s.seeds[1:]
		case len(s.moves) > 0:
			knobs, s.moves = s.moves[0].from(knobs), s.moves[1:]
		default:
			for range 2 + s.random.IntN(2) {
				knobs = move{s.settings[s.random.IntN(len(s.settings))], math.Exp2(float64(s.random.IntN(9)-4) / 2)}.from(knobs)
			}
		}
		if !slices.ContainsFunc(s.proposed, func(old plan.Knobs) bool { return maps.Equal(old, knobs) }) {
			s.proposed = append(s.proposed, knobs)
			return knobs
		}
	}
	return nil
}

// leastGain is the share of its time that a setting must save, to take the place of the best.
const leastGain = 0.03

// Promises reports whether a relative time would be a gain, if it were borne out.
func (s *Search) Promises(time float64) bool {
	best, _ := s.Time(s.Knobs)
	return time < best*(1-leastGain)
}

// A setting runs in turn with heddle's own choice. Among dozens, one would win a few turns by chance, so a small gain needs more.
const (
	fewTurns, MostTurns = 4, 8
	clearGain           = 0.15
)

func sortedRatios(times, defaults []float64) (ratios []float64) {
	for n, time := range times {
		ratios = append(ratios, time/defaults[n])
	}
	slices.Sort(ratios)
	return ratios
}

// Suffice reports whether some turns are enough to judge a setting on.
func Suffice(times, defaults []float64) bool {
	return len(times) >= MostTurns || len(times) >= fewTurns && slices.Max(sortedRatios(times, defaults)) < 1-clearGain
}

// Judge records a setting's turns, and takes it if they suffice, it lost at most one of a full set, and it gained enough.
func (s *Search) Judge(knobs plan.Knobs, times, defaults []float64) (won bool) {
	ratios := sortedRatios(times, defaults)
	// The lesser times are the least disturbed, so they must show the gain too.
	time := max(ratios[len(ratios)/2], slices.Min(times)/slices.Min(defaults))
	won = Suffice(times, defaults) && ratios[len(ratios)-2] < 1 && s.Promises(time)
	if s.Record(Trial{knobs, time}); won {
		s.advance(knobs)
	}
	return won
}

// advance takes a setting as the best, and next moves each knob that has changed as far again.
func (s *Search) advance(knobs plan.Knobs) {
	for _, setting := range s.settings {
		if now, before := valueIn(knobs, setting), valueIn(s.Knobs, setting); setting.Most > 1 && now != before {
			s.moves = slices.Insert(s.moves, 0, move{setting, float64(now) / float64(before)})
		}
	}
	s.Knobs = knobs
}
