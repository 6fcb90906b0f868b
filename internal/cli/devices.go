package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"heddle/internal/measure"
)

func newDevices() *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List the compiler and the devices found here, and how to get what is missing",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("devices takes no arguments")
			}
			return interruptibly(cmd.Context(), func(ctx context.Context) error { return measure.Devices(ctx, os.Stdout) })
		},
	}
}
