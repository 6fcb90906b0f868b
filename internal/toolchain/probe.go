package toolchain

import (
	"slices"
	"strings"
)

// Target asks the compiler what it builds for under the unit's flags.
func (u Unit) Target() (Target, error) {
	listing, err := u.run(nil, u.targetFlags(), []string{"-w", "-E", "-dM", "-x", "c", "-"})
	if err != nil {
		return Target{}, err
	}
	macros := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		if definition, ok := strings.CutPrefix(strings.TrimSpace(line), "#define "); ok {
			name, value, _ := strings.Cut(definition, " ")
			macros[name] = value
		}
	}
	if u.Fortran != "" {
		return newTarget(macros, append(u.withBuiltInFlags(), u.targetFlags()...)), nil
	}
	return newTarget(macros, u.Flags), nil
}

// switches are a command's flags, where a later one overrides an earlier.
type switches []string

// last returns the last flag that matches one of the patterns, or "".
func (s switches) last(flags ...string) string {
	for _, flag := range slices.Backward(s) {
		if patterns(flags).match(flag) {
			return flag
		}
	}
	return ""
}

// on reports whether the flag is given, and not overridden by one of its opposites.
func (s switches) on(flag string, opposites ...string) bool {
	return s.last(append(opposites, flag)...) == flag
}

func newTarget(macros map[string]string, flags switches) Target {
	t := Target{Macros: macros}
	clang := t.Defines("__clang__")

	switch flags.last("-fstrict-aliasing", "-fno-strict-aliasing") {
	case "-fstrict-aliasing":
		t.StrictAliasing = true
	case "":
		t.StrictAliasing = t.Defines("__OPTIMIZE__") && (clang || !patterns{"-O", "-O1", "-Og"}.match(flags.last("-O*")))
	}
	t.KeepsCalls = !clang && (!t.Defines("__OPTIMIZE__") || flags.last("-O*") == "-Og")
	t.WrapsSigned = flags.on("-fwrapv", "-fno-wrapv") || flags.on("-fno-strict-overflow", "-fstrict-overflow")

	switch flags.last("-ffp-contract=*", "-ffp-model=strict") {
	case "-ffp-contract=fast", "-ffp-contract=fast-honor-pragmas":
		t.FastContraction = true
	case "-ffp-contract=off", "-ffp-model=strict":
		t.NoContraction = true
	case "-ffp-contract=on": // gcc before 14 takes it to mean off
		t.NoContraction = !clang && slices.Contains(strings.Fields("4 5 6 7 8 9 10 11 12 13"), macros["__GNUC__"])
	case "":
		t.FastContraction = t.Defines("__FAST_MATH__")
		t.NoContraction = !t.FastContraction && !clang && t.Defines("__STRICT_ANSI__")
	}

	if t.Unsupported = unsupportedFlag(flags); t.Unsupported == "" {
		t.Unsupported = unsupportedTarget(t)
	}
	return t
}

// unsupportedFlags each list some flags, and the flags that undo them.
var unsupportedFlags = []struct{ flags, undo patterns }{
	// Arithmetic or layout is not what the analysis assumes.
	{flagList(`-ftrapv`), flagList(`-fno-trapv -fwrapv`)},
	{flagList(`-fshort-enums`), flagList(`-fno-short-enums`)},
	{flagList(`-fpack-struct*`), flagList(`-fno-pack-struct`)},
	{flagList(`-fsingle-precision-constant`), flagList(`-fno-single-precision-constant`)},
	{flagList(`-funsigned-bitfields -fno-signed-bitfields`), flagList(`-fsigned-bitfields`)},
	{flagList(`-mms-bitfields`), flagList(`-mno-ms-bitfields`)},
	{flagList(`-fsso-struct=*`), flagList(`-fsso-struct=native`)},
	{flagList(`-mfpmath=*`), flagList(`-mfpmath=sse`)},
	{flagList(`-m16 -m32 -mx32 -mabi=ilp32`), flagList(`-m64 -mabi=lp64`)},
	{flagList(`-mlong-double-64 -mlong-double-128`), flagList(`-mlong-double-80`)},
	{flagList(`-mabi=ms -msoft-float -mgeneral-regs-only -fnon-call-exceptions -fsplit-stack -fleading-underscore`), nil},
	{flagList(`-freal-* -finteger-4-* -fdefault-real-10 -fdefault-real-16 -fpack-derived -fno-sign-zero -fdec* -fcray-pointer -fcoarray=lib`), nil},
	// The checks are in the user's own loops.
	{flagList(`-fcheck=* -fbounds-check`), flagList(`-fcheck=no-all -fno-bounds-check`)},
	// The C library may be missing, or its names may be the user's own.
	{flagList(`-ffreestanding -fno-hosted`), flagList(`-fhosted`)},
	{flagList(`-fno-builtin`), flagList(`-fbuiltin`)},
	{flagList(`-nostdlib -nodefaultlibs -nolibc`), nil},
	// Counters and profiles belong to the user's own control flow.
	{flagList(`-coverage -ftest-coverage -fcoverage-mapping -fprofile-arcs -fprofile-generate* -fprofile-use*
		-fprofile-instr-* -fcs-profile-generate* -fbranch-probabilities -fsanitize-coverage=*
		-finstrument-functions* -p -pg`), nil},
	// The output of -E does not compile to the same program.
	{flagList(`-traditional* -fpreprocessed -include-pch -fmodules`), nil},
	{flagList(`-finput-charset=*`), flagList(`-finput-charset=UTF-8 -finput-charset=utf-8`)},
	{flagList(`-fexec-charset=*`), flagList(`-fexec-charset=UTF-8 -fexec-charset=utf-8`)},
}

func unsupportedFlag(flags switches) string {
	for _, u := range unsupportedFlags {
		if flag := flags.last(slices.Concat(u.flags, u.undo)...); flag != "" && !u.undo.match(flag) {
			return flag
		}
	}
	return unsupportedSanitizer(flags)
}

// unsupportedSanitizer finds a sanitizer that would check heddle's code in place of the user's.
func unsupportedSanitizer(flags switches) string {
	harmless := []string{"address", "hwaddress", "leak"}
	if flags.last("-fopenmp", "-fopenmp=*") != "" {
		// Without the user's own OpenMP runtime, it would take libgomp's barriers for races.
		harmless = append(harmless, "thread")
	}
	var active []string
	for _, flag := range flags {
		if list, ok := strings.CutPrefix(flag, "-fsanitize="); ok {
			active = append(active, strings.Split(list, ",")...)
		} else if list, ok := strings.CutPrefix(flag, "-fno-sanitize="); ok {
			active = slices.DeleteFunc(active, func(name string) bool {
				return list == "all" || slices.Contains(strings.Split(list, ","), name)
			})
		}
	}
	for _, name := range active {
		if !slices.Contains(harmless, name) {
			return "-fsanitize=" + name
		}
	}
	return ""
}

func unsupportedTarget(t Target) string {
	switch {
	case !t.Defines("__GNUC__"):
		return "a compiler without GNU extensions"
	case !t.Defines("__linux__"):
		return "a target other than Linux"
	case !t.Defines("__LP64__"):
		return "a target without 64-bit long and pointers"
	case t.Defines("__x86_64__") && !t.Defines("__SSE2_MATH__"):
		return "a target without SSE2 arithmetic"
	case slices.Contains([]string{"-1", "1", "2"}, t.Macros["__FLT_EVAL_METHOD__"]):
		return "a target that computes with excess precision"
	}
	return ""
}
