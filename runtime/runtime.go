// Package runtime holds the C that heddle pastes ahead of a user's file.
// docs/runtime.md describes it, and c/team.h is the interface that generated code calls.
package runtime

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
)

var (
	//go:embed c/system.h
	systemH string
	//go:embed c/team.h
	teamH string
	//go:embed c/common.c
	commonC string
	//go:embed c/context.c
	contextC string
	//go:embed c/memory.c
	memoryC string
	//go:embed c/trace.c
	traceC string
	//go:embed c/openmp.c
	openmpC string
	//go:embed c/crew.c
	crewC string
	//go:embed c/pace.c
	paceC string
	//go:embed c/trial.c
	trialC string
	//go:embed c/team.c
	teamC string
	//go:embed c/plain.c
	plainC string
)

// Kernel defines the operations and macros that guards and kernels use.
//
//go:embed c/kernel.h
var Kernel string

// Team returns the thread runtime of `heddle cc`, not yet preprocessed.
// Its weak symbols are named after a hash of the text, so only identical runtimes share state.
func Team() string {
	text := join(systemH, teamH, commonC, contextC, memoryC, traceC, openmpC, crewC, paceC, trialC, teamC)
	hash := sha256.Sum256([]byte(text))
	return strings.Replace(text, `"heddle.VERSION."`, fmt.Sprintf(`"heddle.v%x."`, hash[:4]), 1)
}

// Plain returns the same interface on plain OpenMP, for the output of `heddle parallelize`.
func Plain() string {
	return join(teamH, commonC, plainC)
}

// Mark is a string that every program holding Team has, even when stripped.
const Mark = "HEDDLE_TRACE"

// OpenMPEntries returns the symbols of an OpenMP runtime that Team refers to.
// The references are weak, so a static link must ask for them to pull them out of an archive.
func OpenMPEntries() []string {
	var entries []string
	for _, match := range regexp.MustCompile(`HEDDLE_OPTIONAL\("(\w+)"\)`).FindAllStringSubmatch(openmpC, -1) {
		entries = append(entries, match[1])
	}
	return entries
}

func join(files ...string) string {
	return strings.Join(files, "\n")
}
