package c

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"heddle/internal/toolchain"
)

// Defines reports whether source text seems to define a function. It need not be preprocessed.
func Defines(text []byte, function string) bool {
	return slices.ContainsFunc(scan(text).split(), func(p *piece) bool { return p.body > 0 && p.name == function })
}

// Fingerprint identifies what the file means under the target, whatever its name and layout.
func (f *File) Fingerprint(target toolchain.Target) string {
	sum := sha256.New()
	fmt.Fprintln(sum, target)
	for _, tok := range f.text.tokens {
		if tok.Text[0] != '"' || unquote(tok.Text) != tok.pos.File { // __FILE__ depends on who names the file
			fmt.Fprintln(sum, tok.Text)
		}
	}
	for _, p := range f.text.pragmas {
		fmt.Fprintln(sum, p.words, p.next)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// Obstacle returns what keeps all of the file's code out of regions, or "".
func (f *File) Obstacle(target toolchain.Target) string {
	if obstacle := f.text.fileObstacle(target); obstacle != nil {
		return obstacle.Message
	}
	return ""
}
