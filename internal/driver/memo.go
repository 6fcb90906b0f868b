package driver

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"slices"

	"heddle/internal/cache"
	"heddle/internal/toolchain"
)

// memo is what the cache holds for a source. It is valid while the other files give the same answers.
type memo struct {
	Lookups []lookup
	Result  Result
}

// lookup is a name that was sought in other files, with a fingerprint of what was found.
type lookup struct{ Name, Answer string }

// memory is a job's part in the cache.
type memory struct {
	entry    *cache.Key // nil if the job is not to be kept
	lookups  []lookup
	recalled *Result
}

func (m *memory) note(name, answer string) {
	if found := (lookup{name, answer}); !slices.Contains(m.lookups, found) {
		m.lookups = append(m.lookups, found)
	}
}

// recall reports whether the cache has the result for a source, given as all that the compiler reads of it.
func (j *job) recall(text []byte, answer func(name string) string) bool {
	self, err := os.Executable()
	if j.wantsVerdicts() || err != nil {
		return false
	}
	settings := fmt.Appendf(nil, "%q %q %+v %q %v %v %v",
		toolchain.Stamp(self), toolchain.Stamp(j.Unit.Compiler[0]), j.Options, j.Unit, j.sharesSource(), j.target, j.caches)
	j.entry = new(cache.KeyOf(settings, text))
	var m memo
	if data, ok := cache.Get(*j.entry); !ok || gob.NewDecoder(bytes.NewReader(data)).Decode(&m) != nil ||
		slices.ContainsFunc(m.Lookups, func(l lookup) bool { return answer(l.Name) != l.Answer }) {
		return false
	}
	j.recalled = &m.Result
	return true
}

func (m *memory) remember(result Result) {
	var data bytes.Buffer
	if m.entry != nil && gob.NewEncoder(&data).Encode(memo{m.lookups, result}) == nil {
		cache.Put(*m.entry, data.Bytes())
	}
}
