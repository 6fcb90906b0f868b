// Package toolchain is heddle's view of the real C compiler.
//
// A [Command] is a compiler's command line, taken apart just far enough to find
// its C sources and to run it again with other text in their place. A [Unit] is
// one such source with the flags that bear on its meaning. It answers the
// questions that only the compiler can: what the preprocessed text is, and what
// the [Target] is.
//
// A flag that the tables here do not know is kept in every command, so a new
// flag works unless it takes a separate value or writes a file during -E.
package toolchain
