package runtime_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"heddle/internal/testkit"
	"heddle/runtime"
)

func TestLightCompilesWithoutWarnings(t *testing.T) {
	t.Parallel()
	for _, compiler := range []string{testkit.GCC, testkit.Clang, armGCC} {
		compile(t, compiler, "-std=gnu11", "-O1", "-c", paste(t, runtime.Light()))
	}
}

// Each model must hold, and must fail once a step that it relies on is left out.
func TestModels(t *testing.T) {
	testkit.Need(t, "spin")
	for variant, want := range map[string]string{
		"deque": "errors: 0", "deque -DWEAK_POP": "assertion violated",
		"sleep": "errors: 0", "sleep -DTOPICS_IN_CHANNEL=2": "errors: 0",
		"sleep -DNO_SECOND_LOOK": "pan:1: invalid end state", "sleep -DLATE_TICKET": "pan:1: invalid end state",
	} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			dir, words := t.TempDir(), strings.Fields(variant)
			testkit.WriteFile(t, dir, "model.pml", readFile(t, filepath.Join("models", words[0]+".pml")))
			cmd := exec.Command("spin", append(words[1:], "-run", "-O0", "-safety", "model.pml")...)
			cmd.Dir = dir
			output, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(output), want) || strings.Contains(string(output), "too small") {
				t.Errorf("%v, want %q in:\n%s", err, want, output)
			}
		})
	}
}

func TestCgroupQuota(t *testing.T) {
	t.Parallel()
	program := compile(t, testkit.GCC, paste(t, runtime.Light()+`int main(int n, char **v) { return printf("%ld", quota_of(v[n - 2], v[n - 1])) < 0; }`))
	for _, c := range []struct {
		list  string
		files map[string]string
		want  string
	}{
		{"0::/a/b\n", map[string]string{"a/b/cpu.max": "max 100000\n", "a/cpu.max": "250000 100000\n", "cpu.max": "800000 100000\n"}, "3"},
		{"0::/seen/from/the/host\n", map[string]string{"cpu.max": "50000 100000\n"}, "1"},
		{"5:memory:/m\n4:cpu,cpuacct:/a\n", map[string]string{"cpu,cpuacct/a/cpu.cfs_quota_us": "400\n", "cpu,cpuacct/a/cpu.cfs_period_us": "100\n"}, "4"},
		{"4:cpu:/\n", map[string]string{"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100\n"}, "9223372036854775807"},
	} {
		root := t.TempDir()
		for name, text := range c.files {
			if err := os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700); err != nil {
				t.Fatal(err)
			}
			testkit.WriteFile(t, root, name, text)
		}
		if got := (launch{}).output(t, program, testkit.WriteFile(t, root, "list", c.list), root); got != c.want {
			t.Errorf("%q with %v allows %s cores, want %s", c.list, c.files, got, c.want)
		}
	}
}
