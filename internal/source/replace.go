package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Replace makes or changes a file atomically. It keeps its mode, and the links that lead to it.
func Replace(file string, text []byte) error {
	target, err := filepath.EvalSymlinks(file)
	if errors.Is(err, fs.ErrNotExist) {
		target, err = file, CheckDirectory(file)
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(target, text, 0o666, renameio.WithTempDir(filepath.Dir(target)))
}

// CheckDirectory returns an error if there is none to hold a file.
func CheckDirectory(file string) error {
	if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return fmt.Errorf("cannot write %s: %w", file, errors.Unwrap(err))
	}
	return nil
}
