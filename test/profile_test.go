package test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"heddle/internal/report"
	"heddle/internal/testkit"
)

func profile(t *testing.T, build testkit.Build) report.Profile {
	t.Helper()
	text, err := build.Output("profile", "--format=json")
	if err != nil {
		t.Fatal(err)
	}
	var sweep report.Sweep
	if err := json.Unmarshal([]byte(text), &sweep); err != nil {
		t.Fatal(err)
	}
	return sweep.Points[0].Profile
}

func TestProfileCounts(t *testing.T) {
	t.Parallel()
	const n, entries = 70, 70 / 7 * 21
	p := profile(t, testkit.Build{Source: "testdata/profile/kernels.c", Options: []string{ignoreCost, "--args=70"}, Flags: []string{"-O0", "-DSTEPS=5000000"}})
	for function, want := range map[string]report.Region{
		"axpy":      {Operations: 2 * 2 * n * n, Bytes: 2 * 24 * n * n},
		"product":   {Operations: 2*n*n*n + n*n, Bytes: 32 * n * n},
		"stencil":   {Operations: 4 * (n - 2) * (n - 2), Bytes: 4 * (n*n + (n-2)*(n-2)), Single: true},
		"eliminate": {Operations: (4*n*n*n - 3*n*n - n) / 6, Bytes: 16 * n * n},
		"triangle":  {Operations: n * (n + 1), Bytes: 8 * (n*(n+1)/2 + 2*n)},
		"corners":   {Operations: 55 + 45, Bytes: 16 * (55 + 45)},
		"sparse":    {Operations: 2 * entries, Bytes: 12*entries + 8*n + 4*(n+1) + 8},
	} {
		at := slices.IndexFunc(p.Regions, func(r report.Region) bool { return r.Function == function })
		if at < 0 {
			t.Fatalf("%s is not among %+v", function, p.Regions)
		}
		r := p.Regions[at]
		if got := (report.Region{Operations: r.Operations, Bytes: r.Bytes, Single: r.Single, Estimated: r.Estimated}); got != want || r.OfRoof <= 0 {
			t.Errorf("%s is counted as %#v, want %#v", function, r, want)
		}
	}
	// Its time is in the library's cosine.
	if len(p.Serial) == 0 || p.Serial[0].Function != "orbit" || p.Serial[0].Reason.Code != "carried-scalar" {
		t.Errorf("the serial loops are %+v, want that of orbit first", p.Serial)
	}
}

func TestProfileFindsPageFaults(t *testing.T) {
	t.Parallel()
	p := profile(t, testkit.Build{Source: "testdata/profile/churn.c"})
	// Whether they take enough of the time for advice depends on the machine's load.
	if !slices.ContainsFunc(p.Other, func(o report.OtherTime) bool {
		return regexp.MustCompile(`with 1\d{5} page faults`).MatchString(o.Message)
	}) {
		t.Errorf("the other time is %+v, want about 100,000 page faults", p.Other)
	}
}

func TestProfileOfDevice(t *testing.T) {
	t.Parallel()
	build := deviceBuild("device/heat", backend())
	p := profile(t, build)
	at := slices.IndexFunc(p.Regions, func(r report.Region) bool { return r.Function == "heat" && r.Ran == backend() })
	if at < 0 || p.Regions[at].CopySeconds <= 0 || p.Regions[at].KernelSeconds() <= 0 || p.Regions[at].OfRoof <= 0 {
		t.Errorf("the regions are %+v, want heat's copies and kernels", p.Regions)
	}
	if !slices.ContainsFunc(p.Ceilings, func(c report.Ceilings) bool { return c.Of == backend() }) {
		t.Errorf("the ceilings are %+v, want the device's", p.Ceilings)
	}
}

// TestProfilersSeeUsersNames checks the symbols that perf shows, and the ranges that Nsight does.
func TestProfilersSeeUsersNames(t *testing.T) {
	t.Parallel()
	p := offload(t, deviceBuild("device/heat", backend()), testkit.CC)
	symbols, err := exec.Command("nm", string(p.Program)).Output()
	if err != nil || !regexp.MustCompile(`heddle_work_\d+_heat_line13\n`).Match(symbols) {
		t.Errorf("no symbol names the loop: %v", err)
	}
	log := filepath.Join(t.TempDir(), "log")
	p.check("NVTX_INJECTION64_PATH="+log, "LD_LIBRARY_PATH="+filepath.Dir(library(t, testkit.GCC, "nvtx.c", "libnvtx3interop.so.1")))
	if ranges, err := os.ReadFile(log); !strings.Contains(string(ranges), "push heat testdata/device/heat.c:13\npop\n") {
		t.Errorf("the ranges are %q: %v", ranges, err)
	}
}

// TestPageInBrowser checks that the user's text stays text.
func TestPageInBrowser(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "chromium")
	const attack = `<script>document.title="run"</script><img src=x onerror='document.title="run"'>`
	source, err := os.ReadFile("testdata/profile/kernels.c")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	build := testkit.Build{
		Source: testkit.WriteFile(t, dir, `<script>&"é.c`, string(source)+"/* "+attack+" */\n"), Flags: []string{"-O0", "-DSTEPS=1"},
		Options: []string{ignoreCost, "--args={n}", "--sweep=n=20,40", "--sweep=LABEL=<script>", "--repeats=1"},
	}
	page, err := build.Output("profile", "--format=html")
	if err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + testkit.WriteFile(t, dir, "page.html", page),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	shown, err := exec.Command("chromium", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	dom := string(shown)
	for _, want := range []string{"<title>heddle profile</title>", `&lt;script&gt;document.title="run"&lt;/script&gt;`, `&lt;script&gt;&amp;"é.c:16</text>`, "LABEL=&lt;script&gt;</text>"} {
		if !strings.Contains(dom, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	if plots := strings.Count(dom, "<svg"); plots != 2 || strings.Contains(dom, "<script") || strings.Contains(dom, "<img") {
		t.Errorf("the page has %d plots, want 2, and no script or image", plots)
	}
}
