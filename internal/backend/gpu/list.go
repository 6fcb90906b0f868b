package gpu

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"heddle/internal/backend/remote"
	"heddle/internal/toolchain"
	"heddle/runtime"
)

// List returns a line for each device of a back end, and any cause for which there is none. It asks the driver
// through a small program that holds the device runtime, so it numbers devices as the user's programs do.
func List(ctx context.Context, backend remote.Backend) (devices []string, why string, err error) {
	dir, err := toolchain.ScratchDir()
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(dir)
	lister, source := filepath.Join(dir, "lister"), strings.NewReader(runtime.DeviceLister(string(backend)))
	if err := toolchain.Parse(toolchain.Compiler(), []string{"-w", "-x", "c", "-", "-ldl", "-o", lister}, "").Run(ctx, source, os.Stderr, os.Stderr); err != nil {
		return nil, "", err
	}
	var found, cause bytes.Buffer
	cmd := toolchain.Process(ctx, lister)
	cmd.Stdout, cmd.Stderr = &found, &cause
	// A wrong setting would stop the lister, and this is where the user learns the right one.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "HEDDLE_") })
	if err := cmd.Run(); err != nil {
		fmt.Fprint(&cause, "its driver failed: ", err)
	}
	return slices.Collect(strings.Lines(found.String())), strings.TrimSpace(cause.String()), nil
}
