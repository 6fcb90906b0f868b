package measure

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"heddle/internal/backend/remote"
	"heddle/internal/driver"
	"heddle/internal/report"
	"heddle/internal/standin"
	"heddle/internal/toolchain"
	"heddle/runtime"
)

const (
	// The host's probe ends at a size that is beyond most caches, and the device's is beyond any.
	hostBytes      = 256 << 20
	deviceElements = 32 << 20
)

// probe builds one of the C files that measure, once, and returns its path. With options, heddle builds it.
func (p *Profiler) probe(ctx context.Context, name string, options *driver.Options, flags ...string) (string, error) {
	path := filepath.Join(p.dir, name)
	if options != nil {
		path += string(options.Remote)
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	var messages bytes.Buffer
	command := toolchain.Parse(toolchain.Compiler(), append(flags, "-w", "-std=gnu11", "-O2", "-x", "c", "-", "-ldl", "-o", path), "")
	source := strings.NewReader(runtime.Probe(name))
	var err error
	if options == nil {
		err = command.Run(ctx, source, &messages, &messages)
	} else {
		_, err = standin.Job{Command: command, Options: *options, Stdin: source, Stdout: io.Discard, Stderr: &messages, Log: &messages}.Run(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("building the probe '%s': %v\n%s", name, err, &messages) //nolint:errorlint // it is no fault of the user's
	}
	return path, nil
}

// ceilingsFor returns those of the place where a region ran. Each is measured once.
func (p *Profiler) ceilingsFor(ctx context.Context, r report.Region, workers int) (c report.Ceilings, err error) {
	key := fmt.Sprint("host", workers)
	if r.OnDevice() {
		key = r.Ran
	}
	if c, known := p.ceilings[key]; known {
		return c, nil
	}
	if r.OnDevice() {
		c, err = p.deviceCeilings(ctx, remote.Backend(r.Ran))
	} else {
		c, err = p.hostCeilings(ctx, workers)
	}
	if err != nil {
		return c, fmt.Errorf("measuring the ceilings: %w", err)
	}
	p.ceilings[key] = c
	return c, nil
}

func (p *Profiler) hostCeilings(ctx context.Context, threads int) (report.Ceilings, error) {
	c := report.Ceilings{Of: "host"}
	program, err := p.probe(ctx, "ceilings", nil, "-fopenmp", "-march=native", "-ffp-contract=fast")
	if err != nil {
		return c, err
	}
	cmd := toolchain.Process(ctx, program, strconv.Itoa(max(hostBytes, threads*(16<<20))))
	cmd.Env = append(cmd.Environ(), fmt.Sprint(threadsVariable, "=", threads), "OMP_PROC_BIND=spread")
	text, err := cmd.Output()
	if err != nil {
		return c, err
	}
	answers := bytes.NewReader(text)
	_, err = fmt.Fscan(answers, &c.GFlops)
	for c.GFlops /= 1e9; ; {
		var b report.Bandwidth
		if n, _ := fmt.Fscan(answers, &b.Bytes, &b.GBytes); n < 2 {
			return c, err
		}
		c.Bandwidths = append(c.Bandwidths, report.Bandwidth{Bytes: b.Bytes, GBytes: b.GBytes / 1e9})
	}
}

func (p *Profiler) deviceCeilings(ctx context.Context, backend remote.Backend) (report.Ceilings, error) {
	c := report.Ceilings{Of: string(backend)}
	program, err := p.probe(ctx, "device", &driver.Options{IgnoreCost: true, Remote: backend, Profile: p.dir}, "-march=native", "-ffp-contract=fast")
	if err != nil {
		return c, err
	}
	cmd, trace := toolchain.Process(ctx, program, strconv.Itoa(deviceElements)), program+".trace"
	cmd.Env = append(cmd.Environ(), runtime.TraceVariable+"="+trace)
	text, err := cmd.Output()
	if err != nil {
		return c, err
	}
	passes, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil {
		return c, err
	}
	regions, err := readTrace(trace)
	for _, r := range regions {
		switch r.Rate(c); {
		case !r.OnDevice():
		case r.Function == "update_all":
			c.Bandwidths = []report.Bandwidth{{Bytes: r.Bytes / 2, GBytes: passes * r.GBytes}}
		default:
			c.GFlops = r.GFlops
		}
	}
	if err == nil && (c.GFlops == 0 || c.Bandwidths == nil) {
		err = fmt.Errorf("the probe did not run on the %s device", backend)
	}
	return c, err
}
