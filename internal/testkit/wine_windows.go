package testkit

import "golang.org/x/sys/windows"

// UnderWine reports whether this Windows program runs on Wine, whose console lacks some features.
func UnderWine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}
