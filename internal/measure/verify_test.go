package measure

import (
	"strings"
	"testing"
	"time"
)

// printing is a program that prints each output in turn, and then repeats the last.
func printing(elapsed time.Duration, outputs ...string) func() (run, error) {
	return func() (run, error) {
		r := run{status: "exit status 0", elapsed: elapsed}
		r.streams[0] = Workload{}.split(outputs[0])
		if len(outputs) > 1 {
			outputs = outputs[1:]
		}
		return r, nil
	}
}

func TestCompare(t *testing.T) {
	long := strings.Repeat("0 ", 500)
	for _, c := range []struct {
		name             string
		serial, parallel []string
		want             string
	}{
		{"same", []string{"a\n"}, []string{"a\n"}, "speed-up: 3.00x"},
		{"silent", []string{""}, []string{""}, "only the status was compared"},
		{"timing", []string{"a\n1s\n", "a\n2s\n"}, []string{"a\n0s\n"}, "line 2 (varies between serial runs): 1s\nidentical: 1 line"},
		{"timing that repeats by chance", []string{"1s\n", "1s\n", "1s\n", "2s\n"}, []string{"0s\n"}, "identical"},
		{"wrong beside a timing", []string{"a\n1s\n", "a\n2s\n"}, []string{"b\n0s\n"}, "FAILED: 1 difference."},
		{"wrong the second time", []string{"a\n"}, []string{"a\n", "b\n"}, "stdout line 1 differs"},
		{"short", []string{"a\nb\n"}, []string{"a\n"}, "parallel: (end of output)"},
		{"long", []string{"a\n"}, []string{"a\nb\n"}, "serial:   (end of output)"},
		{"no last newline", []string{"a\n"}, []string{"a"}, "FAILED"},
		{"late in a long line", []string{long + "right\n"}, []string{long + "wrong\n"}, "0 wrong"},
	} {
		v, err := compare(printing(3*time.Second, c.serial...), printing(time.Second, c.parallel...))
		if err != nil || !strings.Contains(v.String(), c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.name, v, err, c.want)
		}
	}
}

func TestSerialRunsOfDifferentLengths(t *testing.T) {
	_, err := compare(printing(1, "a\n", "a\nb\n"), printing(1, "a\n"))
	if err == nil || !strings.Contains(err.Error(), "print 1 and 2 lines on stdout") {
		t.Errorf("got %v", err)
	}
}
