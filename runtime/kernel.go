package runtime

import _ "embed"

// Arithmetic defines the integer operations that guards and kernels call.
//
//go:embed c/kernel/arithmetic.h
var Arithmetic string
