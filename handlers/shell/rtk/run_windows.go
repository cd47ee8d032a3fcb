package rtk

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var errNotText = errors.New("cmd.exe would interpret the text")

var extensions = []string{"", ".exe", ".cmd", ".bat"}

func isBatch(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".cmd" || extension == ".bat"
}

// ignoredByShell spots an empty PATH entry, which Windows, unlike Unix, skips.
func ignoredByShell(dir string) bool { return dir == "" }

func command(ctx context.Context, argv []string) (*exec.Cmd, error) {
	attr := &syscall.SysProcAttr{HideWindow: true, CreationFlags: windows.CREATE_NO_WINDOW}
	program, args := argv[0], argv[1:]
	if isBatch(program) {
		system, err := windows.GetSystemDirectory()
		if err != nil {
			return nil, err
		}
		program = filepath.Join(system, "cmd.exe")
		if attr.CmdLine, err = batchLine(argv[0], args); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = attr
	return cmd, nil
}

// batchLine quotes for cmd.exe. A batch file may strip quotes and expand its
// arguments again, so no escape is dependable: special characters are refused.
func batchLine(path string, args []string) (string, error) {
	if strings.Contains(path, "%") || strings.ContainsAny(strings.Join(args, ""), "\"%!^&|<>()\r\n") {
		return "", errNotText
	}
	line := `cmd.exe /d /v:off /s /c ""` + path + `"`
	for _, arg := range args {
		line += " " + windows.EscapeArg(arg)
	}
	return line + `"`, nil
}

// runTree runs cmd in a job, which ends with this call or with our process.
func runTree(cmd *exec.Cmd) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(job) //nolint:errcheck // Nothing can be done about it.
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// This fails only if the program has already ended, which is as good.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return cmd.Wait()
}
