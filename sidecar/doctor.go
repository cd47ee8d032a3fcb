package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"dsh-shell-sidecar/handlers"
	"dsh-shell-sidecar/sidecar/doctor"
)

func runDoctor(args []string) error {
	options := doctor.Options{Home: handlers.DSHHome(), BundleVersion: os.Getenv("DSH_SIDECAR_BUNDLE_VERSION")}
	flags := flag.NewFlagSet("doctor", flag.ContinueOnError)
	flags.StringVar(&options.Profile, "profile", "", "check only this `NAME` (default: every profile that has the bundle)")
	flags.Func("patch", "also check a `FILE` that is given to the host with --patch", func(file string) error {
		options.Patches = append(options.Patches, file)
		return nil
	})
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return err
	} else if err != nil {
		return usageError{err}
	}
	if flags.NArg() > 0 {
		return usageError{fmt.Errorf("unexpected argument %q; name a profile with --profile", flags.Arg(0))}
	}
	return doctor.Run(context.Background(), options, os.Stdout)
}
