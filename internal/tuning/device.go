package tuning

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"heddle/internal/backend/gpu"
	"heddle/internal/backend/remote"
)

// DeviceVariable names the device in place of this machine's, as for a build on a login node.
const DeviceVariable = "HEDDLE_TUNING_DEVICE"

var (
	processorName = regexp.MustCompile(`(?m)^(?:model name|CPU part)\s*: (.*)$`)
	listedDevice  = regexp.MustCompile(`^(\d+): (.*) \((?:not a )?GPU, `)
)

// Device returns the name of what a back end runs on here.
func Device(ctx context.Context, backend remote.Backend) (string, error) {
	if name := os.Getenv(DeviceVariable); name != "" {
		return name, nil
	}
	if backend == remote.CUDA || backend == remote.OpenCL {
		lines, _, err := gpu.List(ctx, backend)
		numbers := strings.Split(os.Getenv("HEDDLE_DEVICE"), ",")
		for _, line := range lines {
			if m := listedDevice.FindStringSubmatch(line); m != nil && (slices.Contains(numbers, m[1]) || numbers[0] == "" && strings.Contains(line, ", the default")) {
				return m[2], nil
			}
		}
		if err != nil {
			return "", err
		}
	}
	info, _ := os.ReadFile("/proc/cpuinfo") // without it, all machines of a kind are one
	name := ""
	if m := processorName.FindSubmatch(info); m != nil {
		name = string(m[1])
	}
	return cmp.Or(name, runtime.GOARCH), nil
}
