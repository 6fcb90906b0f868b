// Command heddle is an automatic parallelizing compiler for C and Fortran.
package main

import (
	"heddle/internal/cli"
	"heddle/internal/driver"
)

func main() { cli.Main(driver.Run) }
