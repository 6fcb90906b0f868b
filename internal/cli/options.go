package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"heddle/internal/backend/directive"
	"heddle/internal/backend/remote"
	"heddle/internal/driver"
	"heddle/internal/plan"
)

// addOptions declares the options that every command takes.
func addOptions(flags *pflag.FlagSet, options *driver.Options) {
	backends := newChoice("openmp", string(remote.CUDA), string(remote.OpenCL), string(remote.MPI), string(directive.OpenACC), string(directive.Target))
	flags.Var(backend{backends, options}, "backend", "where parallel loops run")
	flags.Var(openMP{newChoice("system", "light"), &options.Light}, "runtime", "the OpenMP runtime to link: the compiler's, or heddle's own")
	flags.BoolVar(&options.Reassociate, "reassociate", false, "let floating-point reductions be regrouped, in a fixed order")
	flags.BoolVar(&options.IgnoreCost, "ignore-cost", false, "run in parallel whatever is safe, however small")
	flags.Var(knobs{&options.Knobs}, "knob", "set a size that heddle would choose; explain --format=json lists them")
	flags.StringVar(&options.TuningFile, "tuning", "", "use the knobs that heddle tune saved in `FILE`")
	flags.StringSliceVar(&options.Sources, "sources", nil, "directories in which to look for the functions that loops call")
}

// givenOptions returns those that the user gave, as words.
func givenOptions(flags *pflag.FlagSet) (words []string) {
	options := pflag.NewFlagSet("", pflag.ContinueOnError)
	addOptions(options, &driver.Options{})
	flags.Visit(func(f *pflag.Flag) {
		value := f.Value.String()
		if list, ok := f.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), ",")
		}
		if options.Lookup(f.Name) != nil {
			words = append(words, "--"+f.Name+"="+value)
		}
	})
	return words
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

// newChoice returns a choice whose default is the first word.
func newChoice(allowed ...string) *choice { return &choice{allowed[0], allowed} }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("this heddle supports %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// backend is a choice of which all but the first have devices or ranks.
type backend struct {
	*choice
	options *driver.Options
}

func (b backend) Set(value string) error {
	b.options.Remote, b.options.Offload = "", ""
	if directive.Backend(value).Offloads() {
		b.options.Offload = directive.Backend(value)
	} else if value != b.allowed[0] {
		b.options.Remote = remote.Backend(value)
	}
	return b.choice.Set(value)
}

// openMP is a choice of runtimes, of which the second is heddle's.
type openMP struct {
	*choice
	light *bool
}

func (o openMP) Set(value string) error {
	*o.light = value == o.allowed[1]
	return o.choice.Set(value)
}

// knobs is a flag that takes NAME=N, several with commas between, and may be repeated.
type knobs struct{ given *plan.Knobs }

func (knobs) Type() string { return "NAME=N" }

func (k knobs) String() string { return k.given.String() }

func (k knobs) Set(value string) error {
	if *k.given == nil {
		*k.given = plan.Knobs{}
	}
	for setting := range strings.SplitSeq(value, ",") {
		name, number, _ := strings.Cut(setting, "=")
		n, err := strconv.Atoi(number)
		if err != nil {
			return fmt.Errorf("%q is not NAME=N with a whole number N", setting)
		}
		(*k.given)[name] = n
	}
	return k.given.Check()
}
