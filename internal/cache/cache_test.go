package cache

import (
	"os"
	"testing"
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
