package measure

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"heddle/internal/toolchain"
)

// usage is what runtime/c/probes/sampler.c saw of one process.
type usage struct {
	systemSeconds                float64
	faults, pageBytes, peakBytes int64
	stacks                       []stack
}

// stack is where a process's first thread spent some time. Its frames start with the innermost.
type stack struct {
	seconds   float64
	addresses []address
	frames    []frame
}

// address is a place in a program or a library.
type address struct{ object, offset string }

// frame is a call, which may have been inlined. Without line tables it has no file.
type frame struct {
	object, function, file string
	line                   int
}

func readUsage(path string) (u usage, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return u, err
	}
	head, rest, _ := strings.Cut(string(text), "\n")
	if _, err := fmt.Sscan(head, &u.systemSeconds, &u.faults, &u.pageBytes, &u.peakBytes); err != nil {
		return u, fmt.Errorf("the samples are damaged: %w", err)
	}
	u.systemSeconds /= 1e9
	for line := range strings.Lines(rest) {
		if offset, object, isFrame := strings.Cut(strings.TrimSpace(line), " "); isFrame && len(u.stacks) > 0 {
			last := &u.stacks[len(u.stacks)-1]
			last.addresses = append(last.addresses, address{object, offset})
		} else if nanoseconds, err := strconv.ParseFloat(offset, 64); err == nil {
			u.stacks = append(u.stacks, stack{seconds: nanoseconds / 1e9})
		}
	}
	return u, nil
}

// nameFrames gives each stack the functions and lines of its addresses.
func nameFrames(ctx context.Context, stacks []stack) error {
	offsets := map[string]map[string][]frame{}
	for _, s := range stacks {
		for _, a := range s.addresses {
			if offsets[a.object] == nil {
				offsets[a.object] = map[string][]frame{}
			}
			offsets[a.object][a.offset] = nil
		}
	}
	for object, frames := range offsets {
		if err := lookUp(ctx, object, frames); err != nil {
			return err
		}
	}
	for n, s := range stacks {
		for _, a := range s.addresses {
			stacks[n].frames = append(stacks[n].frames, offsets[a.object][a.offset]...)
		}
	}
	return nil
}

var sourceLine = regexp.MustCompile(`^(.*):(\d+)(?: \(discriminator \d+\))?$`)

// lookUp fills in the frames at some offsets of one object.
func lookUp(ctx context.Context, object string, frames map[string][]frame) error {
	offsets := slices.Sorted(maps.Keys(frames))
	if _, err := os.Stat(object); err != nil { //nolint:nilerr // the kernel's own library has no file
		return nil
	}
	cmd := toolchain.Process(ctx, "addr2line", "--addresses", "--functions", "--inlines", "--exe", object)
	cmd.Stdin = strings.NewReader(strings.Join(offsets, "\n") + "\n")
	text, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("reading the lines of %s with addr2line: %w", object, err)
	}
	for n, answer := range strings.Split("\n"+string(text), "\n0x")[1:] {
		lines := strings.Split(answer, "\n")[1:]
		for ; len(lines) >= 2 && n < len(offsets); lines = lines[2:] {
			f := frame{object: object, function: lines[0]}
			if m := sourceLine.FindStringSubmatch(lines[1]); m != nil {
				f.file = filepath.Clean(m[1])
				f.line, _ = strconv.Atoi(m[2])
			}
			frames[offsets[n]] = append(frames[offsets[n]], f)
		}
	}
	return nil
}
