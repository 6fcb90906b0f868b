// Package driver runs the passes over one source file, in a child process.
//
// Each outermost loop nest is tried as a region: normalized, modelled, and planned.
// If that fails, or finds no work for threads, the nests inside it are tried in its place.
package driver
