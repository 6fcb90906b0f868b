package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestRemakesWhatIsDamagedOrNotKept(t *testing.T) {
	made, key := 0, KeyOf([]byte("a"), []byte("b"))
	check := func(want int) {
		t.Helper()
		data, err := Through(key, func() ([]byte, error) { made++; return []byte("result"), nil })
		if err != nil || string(data) != "result" || made != want {
			t.Fatalf("got %q, %v after making it %d times, want %d", data, err, made, want)
		}
	}
	t.Setenv(Variable, t.TempDir())
	check(1)
	check(1)
	if err := os.Truncate(key.path(), int64(len(key))+2); err != nil {
		t.Fatal(err)
	}
	check(2)
	check(2)
	key = KeyOf([]byte("ab"))
	check(3)
	t.Setenv(Variable, "")
	check(4)
	check(5)
}

func TestTrimKeepsWhatWasUsedLast(t *testing.T) {
	t.Setenv(Variable, t.TempDir())
	used, unused := KeyOf([]byte("used")), KeyOf([]byte("unused"))
	for age, key := range []Key{unused, used} {
		Put(key, make([]byte, 100))
		if err := os.Chtimes(key.path(), time.Time{}, time.Now().Add(-time.Duration(age+1)*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	Get(used)
	trim(filepath.Dir(used.path()), 200)
	_, kept := Get(used)
	if _, stale := Get(unused); stale || !kept {
		t.Errorf("the used entry is kept: %v; the unused one: %v", kept, stale)
	}
}
