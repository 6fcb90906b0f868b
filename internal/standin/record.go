package standin

import (
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"

	"heddle/internal/driver"
	"heddle/internal/report"
	"heddle/internal/toolchain"
)

// Record is what a build for a profile keeps of one source.
type Record struct {
	// Dir is the absolute directory that the names of files start from.
	Dir, File string
	Loops     []report.Loop
	Regions   []driver.Measured
}

const recordPattern = "*.record"

// withLines returns a command whose objects say which line each instruction is from.
func withLines(c toolchain.Command) toolchain.Command {
	if c.Has("-g*") && !c.Has("-g0") {
		return c
	}
	return c.With("-g1")
}

func (r Record) write(dir string) error {
	file, err := os.CreateTemp(dir, recordPattern)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(r), file.Close())
}

// Records returns those that builds have left in a directory.
func Records(dir string) ([]Record, error) {
	entries, err := os.ReadDir(dir)
	var records []Record
	for _, entry := range entries {
		if is, _ := filepath.Match(recordPattern, entry.Name()); !is {
			continue
		}
		file, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		var r Record
		if err := errors.Join(gob.NewDecoder(file).Decode(&r), file.Close()); err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, err
}
