package toolchain

// Target is what a compiler and its flags decide about the meaning of a
// program and the machine that it is built for.
type Target struct {
	// Macros are the compiler's predefined macros under the user's flags,
	// without the user's own -D, -U and -include.
	Macros map[string]string

	StrictAliasing  bool // objects of different types do not overlap
	KeepsCalls      bool // it leaves pow(x, 2) to the library, though it optimizes kernels
	WrapsSigned     bool // -fwrapv or -fno-strict-overflow
	FastContraction bool // -ffp-contract=fast was asked for, or implied by -ffast-math
	NoContraction   bool // -ffp-contract=off, or gcc in a strict ISO mode
	// Unsupported names a flag under which heddle cannot keep the answer
	// or the flag's purpose, and so leaves the file alone. It is "" if there is none.
	Unsupported string
}

// Defines reports whether the compiler predefines the macro.
func (t Target) Defines(macro string) bool {
	_, ok := t.Macros[macro]
	return ok
}
