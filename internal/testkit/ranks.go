package testkit

import (
	"fmt"
	"slices"
	"strconv"
)

// LocalMPI are the settings that let MPI run any number of ranks as any user, on the loopback interface, and add no words of its own.
var LocalMPI = []string{
	"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1", "OMPI_MCA_orte_execute_quiet=1",
	"OMPI_MCA_hwloc_base_binding_policy=none", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader",
	"OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_btl_tcp_if_include=lo", "HYDRA_IFACE=lo", "UCX_TLS=self,sm",
}

// Job is a way to run a program under MPI's launcher.
type Job struct {
	Launcher       string // "" for mpirun
	Ranks, Threads int    // without Threads, the program chooses
	Args, Settings []string
}

// Launch runs the program as a job.
func (p Program) Launch(job Job) (Outcome, Trace, error) {
	if job.Launcher == "" {
		job.Launcher = "mpirun"
	}
	return p.run(append([]string{job.Launcher, "-n", strconv.Itoa(job.Ranks), string(p)}, job.Args...), job.Threads, slices.Concat(LocalMPI, job.Settings))
}

// CheckOn runs the program as each of the jobs, compares each outcome with want, and returns the trace of the last.
func (p Program) CheckOn(want Outcome, jobs ...Job) (trace Trace, err error) {
	for _, job := range jobs {
		var got Outcome
		if got, trace, err = p.Launch(job); err == nil {
			err = got.Match(want)
		}
		if err != nil {
			return nil, fmt.Errorf("as the job %+v: %w", job, err)
		}
	}
	return trace, nil
}
