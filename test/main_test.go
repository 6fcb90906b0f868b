// Package test checks the built heddle from outside, against the plain compiler.
package test

import (
	"testing"

	"heddle/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
