package toolchain

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPreprocessIgnoresListingFlags(t *testing.T) {
	t.Setenv("DEPENDENCIES_OUTPUT", "env.d")
	dir := writeFiles(t, map[string]string{"a.c": "#warning w\nint x = N; /* comment */\n"})
	want, err := parse("-DN=3 a.c", dir).Units()[0].Preprocess()
	if err != nil || !strings.Contains(string(want), "\"a.c\"\n") || !strings.Contains(string(want), "int x = 3;\n") {
		t.Fatalf("got %q, %v", want, err)
	}
	got, err := parse("-DN=3 -Werror -g3 -P -C -dM -save-temps -fdirectives-only -MD -Wp,-MD,b.d -o a.o -c a.c", dir).Units()[0].Preprocess()
	if err != nil || string(got) != string(want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the directory holds %v", files)
	}
}

func TestPreprocessFailure(t *testing.T) {
	_, err := parse("a.c", writeFiles(t, map[string]string{"a.c": "#error stop\n"})).Units()[0].Preprocess()
	failure, ok := errors.AsType[*CompilerError](err)
	if !ok || failure.Status != 1 || !strings.Contains(string(failure.Stderr), "#error stop") {
		t.Errorf("got %#v", err)
	}
}

func TestExpand(t *testing.T) {
	unit := parse("-std=c89 -pedantic-errors -O2 -Dx=1 -Wp,-Dy=2 -U__OPTIMIZE__ -include missing.h a.c", "").Units()[0]
	got, err := unit.Expand([]byte("x y linux unix __OPTIMIZE__ \"??=\" // comment\n"))
	if want := `x y linux unix 1 "??="`; err != nil || strings.TrimSpace(string(got)) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestTarget(t *testing.T) {
	for flags, want := range map[string]Target{
		"-DUSER":                      {KeepsCalls: true},
		"-O1":                         {},
		"-O2":                         {StrictAliasing: true},
		"-Os -fwrapv":                 {StrictAliasing: true, WrapsSigned: true},
		"-fno-strict-aliasing -O3":    {},
		"-O3 -Og -fwrapv -fno-wrapv":  {KeepsCalls: true},
		"-fno-strict-overflow":        {KeepsCalls: true, WrapsSigned: true},
		"-Ofast":                      {StrictAliasing: true, FastContraction: true},
		"-std=c11":                    {KeepsCalls: true, NoContraction: true},
		"-std=c11 -ffp-contract=fast": {KeepsCalls: true, FastContraction: true},
		"-ffp-contract=off":           {KeepsCalls: true, NoContraction: true},
		"-ftrapv":                     {KeepsCalls: true, Unsupported: "-ftrapv"},
		"-fshort-enums -fno-short-enums -fno-builtin-sin": {KeepsCalls: true},
		"-fpack-struct=2":                        {KeepsCalls: true, Unsupported: "-fpack-struct=2"},
		"--coverage":                             {KeepsCalls: true, Unsupported: "-coverage"},
		"-fsanitize=address":                     {KeepsCalls: true},
		"-fsanitize=address,undefined":           {KeepsCalls: true, Unsupported: "-fsanitize=undefined"},
		"-fsanitize=undefined -fno-sanitize=all": {KeepsCalls: true},
		"-finput-charset=latin1":                 {KeepsCalls: true, Unsupported: "-finput-charset=latin1"},
	} {
		got, err := parse(flags+" a.c", "").Units()[0].Target()
		if err != nil {
			t.Fatalf("%s: %v", flags, err)
		}
		if got.Macros["__CHAR_BIT__"] != "8" || got.Defines("USER") {
			t.Errorf("%s: the macros are not the compiler's own", flags)
		}
		got.Macros = nil
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", flags, diff)
		}
	}
}

func TestTargetOfOtherCompilers(t *testing.T) {
	target := func(macros string, flags ...string) Target {
		defined := map[string]string{}
		for name := range strings.FieldsSeq(macros) {
			defined[name] = "1"
		}
		return newTarget(defined, flags)
	}
	clang := target("__GNUC__ __clang__ __linux__ __LP64__ __OPTIMIZE__ __STRICT_ANSI__", "-O1", "-std=c11")
	if !clang.StrictAliasing || clang.NoContraction || clang.Unsupported != "" {
		t.Errorf("clang -O1 -std=c11: %+v", clang)
	}
	for macros, want := range map[string]string{
		"__linux__ __LP64__": "GNU", "__GNUC__ __LP64__": "Linux", "__GNUC__ __linux__": "64-bit",
		"__GNUC__ __linux__ __LP64__ __FLT_EVAL_METHOD__": "excess precision",
	} {
		if got := target(macros).Unsupported; !strings.Contains(got, want) {
			t.Errorf("%s: Unsupported is %q", macros, got)
		}
	}
}
