// Manual writes heddle's manual pages into the directory that its argument names.
package main

import (
	"log"
	"os"

	"github.com/spf13/cobra/doc"

	"heddle/internal/cli"
)

func main() {
	root := cli.Root()
	root.DisableAutoGenTag = true
	if err := doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "heddle", Manual: "heddle manual"}, os.Args[len(os.Args)-1]); err != nil {
		log.Fatal(err)
	}
}
