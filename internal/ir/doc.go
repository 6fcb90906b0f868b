// Package ir is the language-neutral form of a program. Nodes are immutable
// once built; passes make new ones.
//
// Expressions have no side effects, and every conversion is explicit. Pointers
// are untyped: an address is built from [Addr], [Offset] and [Member], which
// carry their own strides, and a [Load] says what type lies there. So static
// arrays, variable-length arrays, structs and casts all look alike.
//
// Control flow is structured. A front end writes every loop as a [While] and
// every break, continue and return as an [Exit]; package normalize finds the
// counted loops and makes them [For]. What a front end cannot express is
// [Opaque], which keeps the loops around it serial and says why.
package ir
