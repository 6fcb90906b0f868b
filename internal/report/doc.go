// Package report holds the verdicts on loops, and writes them for people and for programs.
package report
