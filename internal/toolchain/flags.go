package toolchain

import (
	"slices"
	"strings"
)

// role says which of heddle's commands an argument belongs in.
type role int

const (
	meaning  role = iota // may change what the source means: in every command
	macro                // the user's macros: not for heddle's own text
	product              // shapes the output files: wherever code is produced
	once                 // lists or records something: only in the user's own command
	query                // the command produces no code
	stage                // -c or -S
	output               // -o
	language             // -x
	input
)

// arg is an input, or a flag with its values.
type arg struct {
	role  role
	words []string
}

// value is the operand of a one-letter flag, whether joined to it or not.
func (a arg) value() string {
	if len(a.words) > 1 {
		return a.words[1]
	}
	return a.words[0][2:]
}

// patterns are flags separated by spaces. A final * matches any ending.
type patterns []string

func flagList(s string) patterns { return strings.Fields(s) }

func (ps patterns) match(flag string) bool {
	return slices.ContainsFunc(ps, func(p string) bool {
		if prefix, open := strings.CutSuffix(p, "*"); open {
			return strings.HasPrefix(flag, prefix)
		}
		return flag == p
	})
}

// takesValue are the flags of gcc and clang whose value is the next word.
var takesValue = flagList(`
	-J -fintrinsic-modules-path -o -x -D -U -A -I -F -B -L -l -T -u -e -z -h -G -R -Tbss -Tdata -Ttext
	-MF -MT -MQ -MJ -include -imacros -include-pch -idirafter -iprefix -iwithprefix
	-iwithprefixbefore -isystem -isystem-after -iquote -isysroot -imultilib -imultiarch
	-iwithsysroot -iframework -ivfsoverlay -cxx-isystem
	-Xlinker -Xassembler -Xpreprocessor -Xclang -Xanalyzer -Xopenmp-target* -Xarch_* -mllvm
	-aux-info -dumpbase -dumpbase-ext -dumpdir -wrapper -specs --specs --param --sysroot
	-target -arch -framework -rpath -resource-dir -working-directory -gcc-toolchain --config
	-install_name -compatibility_version -current_version -fdebug-compilation-dir
	-serialize-diagnostics --serialize-diagnostics -dependency-file -dependency-dot`)

// roles is searched in order. A flag that is not here has the role meaning.
var roles = []struct {
	role  role
	flags patterns
}{
	{meaning, flagList(`-gcc-toolchain -undef -object* -unwindlib=*`)},
	{query, flagList(`-E -M -MM -fsyntax-only -### --version --help* --target-help -help -print-* --print-*
		-dumpversion -dumpfullversion -dumpmachine -dumpspecs --analyze --precompile -emit-ast
		-show -showme* --showme* -compile-info -link-info`)},
	{stage, flagList(`-c -S`)},
	{output, flagList(`-o*`)},
	{language, flagList(`-x*`)},
	{macro, flagList(`-D* -U* -A* -include* -imacros*`)},
	{once, flagList(`-M* -dependency-* -aux-info* -serialize-diagnostics --serialize-diagnostics -v -H -Q
		-P -C -CC -dM -dD -dN -dI -dU -fdirectives-only -fdebug-cpp -fpch-preprocess -fpch-deps
		-fworking-directory -frewrite-includes -frewrite-imports -fuse-line-directives
		-fminimize-whitespace -fkeep-system-includes -time* -ftime-report* -fmem-report
		-fdiagnostics-format=* -fdiagnostics-add-output=* -fdiagnostics-set-output=* -fanalyzer`)},
	{product, flagList(`-g* -save-temps* -save-stats* -dump* -fdump-* -fopt-info* -ftime-trace* -fstack-usage
		-fcallgraph-info* -fsave-optimization-record* -emit-llvm -Wa,* -Xassembler
		-l* -L* -Wl,* -Xlinker -T* -u* -e -z -s -r -rpath -rdynamic -shared* -static* -pie -no-pie -fuse-ld=*`)},
}

// longForms are gcc's other spellings of the flags that matter here.
var longForms = map[string]string{
	"--output": "-o", "--language": "-x", "--compile": "-c", "--assemble": "-S", "--preprocess": "-E",
	"--define-macro": "-D", "--undefine-macro": "-U", "--assert": "-A", "--include": "-include",
	"--imacros": "-imacros", "--include-directory": "-I", "--include-directory-after": "-idirafter",
	"--library-directory": "-L", "--for-linker": "-Xlinker", "--prefix": "-B",
	"--dependencies": "-M", "--user-dependencies": "-MM", "--write-dependencies": "-MD",
	"--write-user-dependencies": "-MMD", "--no-line-commands": "-P", "--comments": "-C",
	"--comments-in-macros": "-CC", "--trace-includes": "-H", "--verbose": "-v",
	"--static": "-static", "--static-pie": "-static-pie", "--shared": "-shared",
	"--coverage": "-coverage", "--ansi": "-ansi", "--pedantic-errors": "-pedantic-errors",
	"--save-temps": "-save-temps",
}

// shortForm respells a long flag, as one word or as a flag and its value.
func shortForm(word string) []string {
	name, value, joined := strings.Cut(word, "=")
	short, known := longForms[name]
	switch {
	case !known:
		return []string{word}
	case !joined:
		return []string{short}
	case takesValue.match(short):
		return []string{short, value}
	}
	return []string{short + "=" + value}
}

func roleOf(word string) role {
	if word == "-" || !strings.HasPrefix(word, "-") {
		return input
	}
	for _, r := range roles {
		if r.flags.match(word) {
			return r.role
		}
	}
	return meaning
}

// parseArgs groups words into arguments.
func parseArgs(words []string) []arg {
	var args []arg
	var direct []string // for the preprocessor, which gets them after the driver's own flags
	for _, a := range group(words, takesValue) {
		if list, ok := strings.CutPrefix(a.words[0], "-Wp,"); ok {
			direct = append(direct, strings.Split(list, ",")...)
		} else if a.words[0] == "-Xpreprocessor" && len(a.words) > 1 {
			direct = append(direct, a.words[1])
		} else {
			args = append(args, a)
		}
	}
	// Unlike the driver's, the preprocessor's -MD names its file.
	for _, a := range group(direct, slices.Concat(takesValue, patterns{"-MD", "-MMD"})) {
		wrapped := arg{role: meaning}
		if a.role == macro || a.role == once {
			wrapped.role = a.role
		}
		for _, w := range a.words {
			wrapped.words = append(wrapped.words, "-Xpreprocessor", w)
		}
		args = append(args, wrapped)
	}
	return args
}

func group(words []string, valued patterns) []arg {
	var args []arg
	for i := 0; i < len(words); i++ {
		a := arg{words: shortForm(words[i])}
		a.role = roleOf(a.words[0])
		if len(a.words) == 1 && valued.match(a.words[0]) {
			if i++; i < len(words) {
				a.words = append(a.words, words[i])
			} else {
				a.role = query // the compiler will say that the value is missing
			}
		}
		args = append(args, a)
	}
	return args
}

// wordsOf spells out the arguments that have one of the roles.
func wordsOf(args []arg, keep ...role) []string {
	var words []string
	for _, a := range args {
		if slices.Contains(keep, a.role) {
			words = append(words, a.words...)
		}
	}
	return words
}
