// Package cache keeps results on disk, under a hash of all that they were made from.
// It only ever saves time: an entry that is missing, damaged or cannot be written is made again.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Variable names the directory. If it is set and empty, nothing is kept.
const Variable = "HEDDLE_CACHE"

// Key names an entry.
type Key [sha256.Size]byte

// KeyOf hashes some inputs.
func KeyOf(parts ...[]byte) Key {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprintln(sum, len(part))
		sum.Write(part)
	}
	return Key(sum.Sum(nil))
}

// path returns "" if there is no cache.
func (k Key) path() string {
	dir, given := os.LookupEnv(Variable)
	if home, err := os.UserCacheDir(); !given && err == nil {
		dir = filepath.Join(home, "heddle")
	}
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, "builds", hex.EncodeToString(k[:]))
}

// Get returns an entry, if it is there and whole.
func Get(key Key) ([]byte, bool) {
	file, err := os.ReadFile(key.path())
	if err != nil || len(file) < sha256.Size {
		return nil, false
	}
	_ = os.Chtimes(key.path(), time.Time{}, time.Now()) // for trim; a cache that cannot be written still serves
	sum := sha256.Sum256(file[sha256.Size:])
	return file[sha256.Size:], bytes.Equal(sum[:], file[:sha256.Size])
}

// Put stores an entry. Its checksum lets a reader tell one that is half written, so there is no temporary file to be left behind.
func Put(key Key, data []byte) {
	path, sum := key.path(), sha256.Sum256(data)
	if path != "" && os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.WriteFile(path, append(sum[:], data...), 0o600) != nil {
		_ = os.Remove(path) // a part of it would only fill the disk
	}
	if path != "" && key[0]%64 == 0 { // listing the entries is slow, so few calls do it
		trim(filepath.Dir(path), mostBytes)
	}
}

const mostBytes = 1 << 30

// trim removes the entries that were used longest ago, until the rest have at most so many bytes.
func trim(dir string, room int64) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= file.Size(); room < 0 {
			_ = os.Remove(filepath.Join(dir, file.Name())) // another build may have been quicker
		}
	}
}

// Through returns an entry, which it makes and stores if need be.
func Through(key Key, produce func() ([]byte, error)) ([]byte, error) {
	if data, ok := Get(key); ok {
		return data, nil
	}
	data, err := produce()
	if err == nil {
		Put(key, data)
	}
	return data, err
}
