package profile

import (
	"path"
	"slices"
	"strings"
)

// codeKind says whose code a frame is, going by the file that it was mapped from.
type codeKind string

const (
	kindNone   codeKind = ""
	kindApp    codeKind = "app"
	kindJava   codeKind = "java"
	kindNative codeKind = "native"
	kindKernel codeKind = "kernel"
)

func kindOf(file string) codeKind {
	switch {
	case file == "":
		return kindNone
	case file == "/kernel" || strings.Contains(file, "[kernel"):
		return kindKernel
	case isInstalled(file):
		return kindApp
	// The JIT's cache holds the app's and the framework's methods alike.
	case strings.Contains(file, "jit-") || strings.Contains(file, "dalvik-"),
		slices.Contains([]string{".jar", ".oat", ".odex", ".vdex", ".dex", ".apk"}, path.Ext(file)):
		return kindJava
	}
	return kindNative
}

// isInstalled reports whether a file came with an app rather than with the system.
func isInstalled(file string) bool {
	return slices.ContainsFunc([]string{"/data/app/", "/data/data/", "/data/user", "/data/local/", "/mnt/expand/"},
		func(folder string) bool { return strings.Contains(file, folder) })
}
