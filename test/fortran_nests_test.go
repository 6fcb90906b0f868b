package test

import (
	"testing"

	"heddle/internal/nestgen/fortran"
	"heddle/internal/testkit"
)

var (
	allFortran   = fortran.Dialect{}.Language()
	fixedForm    = fortran.Dialect{FixedForm: true}.Language()
	exactFortran = fortran.Dialect{Exact: true}.Language()
	realFortran  = fortran.Dialect{Exact: true, NoComplex: true}.Language()
)

var fortranWays = []way{
	{"O2", allFortran, testkit.CC, testkit.GFortran, ignoreCost, "-O2"},
	{"native", realFortran, testkit.CC, testkit.GFortran, ignoreCost, native},
	{"parallelize", allFortran, testkit.Parallelize, testkit.GFortran, ignoreCost, "-O2"},
	{"O0", allFortran, testkit.CC, testkit.GFortran, ignoreCost, "-O0"},
	{onDevice, exactFortran, testkit.CC, testkit.GFortran, ignoreCost + " " + smallGroups, unoptimized},
	{"ranks", allFortran, testkit.CC, testkit.GFortran, onRanks, unoptimized},
	{"odd-sizes", fixedForm, testkit.CC, testkit.GFortran, ignoreCost + " " + oddSizes, unoptimized},
	{"parallelize-fixed", fixedForm, testkit.Parallelize, testkit.GFortran, ignoreCost, "-O0"},
	{"costed", realFortran, testkit.CC, testkit.GFortran, "", native},
	{openACC, allFortran, testkit.Parallelize, testkit.GFortran, ignoreCost + " --backend=" + openACC, "-O0"},
	{ompTarget, allFortran, testkit.Parallelize, testkit.GFortran, ignoreCost + " --backend=" + ompTarget, "-O0"},
}

// TestFortranNests is TestDifferential for Fortran, and takes the same flags.
func TestFortranNests(t *testing.T) { differ(t, fortranWays, 110, 10) }
