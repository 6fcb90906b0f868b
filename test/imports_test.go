package test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The table of packages in the architecture lists each one, and no package imports from a row below its own.
func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(text), "| package | job |")
	table, _, _ = strings.Cut(table, "\n\n")
	var order []string
	for _, row := range strings.Split(table, "\n")[2:] {
		for _, name := range regexp.MustCompile("`(?:internal/)?([^`]+)`").FindAllStringSubmatch(strings.Split(row, "|")[1], -1) {
			order = append(order, name[1])
		}
	}
	place := func(path string) int {
		return slices.Index(order, strings.TrimPrefix(strings.TrimPrefix(path, "heddle/"), "internal/"))
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../internal/...", "../runtime").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		if strings.Contains(paths[0], "nestgen") || strings.Contains(paths[0], "testkit") {
			continue
		}
		if place(paths[0]) < 0 {
			t.Errorf("the table lacks %s", paths[0])
			continue
		}
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, "heddle/") && place(imported) > place(paths[0]) {
				t.Errorf("%s imports %s, which comes after it", paths[0], imported)
			}
		}
	}
}
