package r8

import "strings"

// SliceName restores the classes and methods in the name of a slice that ART or the framework
// wrote: JIT compilation, class loading and verification, monitor contention and Looper messages.
func (m *Mapping) SliceName(name string) string {
	if m == nil {
		return name
	}
	for _, prefix := range []string{"JIT compiling baseline ", "JIT compiling osr ", "JIT compiling optimized ", "JIT compiling ", "Compiling "} {
		if method, ok := strings.CutPrefix(name, prefix); ok {
			return prefix + m.Method(method)
		}
	}
	if className, ok := strings.CutPrefix(name, "VerifyClass "); ok {
		return "VerifyClass " + m.Class(className)
	}
	if strings.HasPrefix(name, "L") && strings.HasSuffix(name, ";") {
		if c, ok := m.classes[strings.ReplaceAll(name[1:len(name)-1], "/", ".")]; ok {
			return "L" + strings.ReplaceAll(c.original, ".", "/") + ";"
		}
		return name
	}
	if strings.HasPrefix(name, "monitor contention with owner ") {
		return m.contentionName(name)
	}
	// A Looper message is "HANDLER: CALLBACK". Only a handler with a package is taken for one,
	// since a class without one may be called like any word.
	if handler, callback, ok := strings.Cut(name, ": "); ok && strings.Contains(handler, ".") && !strings.Contains(handler, " ") {
		return m.Class(handler) + ": " + m.Class(callback)
	}
	return name
}

func (m *Mapping) contentionName(name string) string {
	const ownerAt, waiters, blockedAt = ") at ", " waiters=", " blocking from "
	owner, rest, ok := strings.Cut(name, waiters)
	if !ok {
		return name
	}
	if thread, site, ok := strings.Cut(owner, ownerAt); ok {
		owner = thread + ownerAt + m.printedSite(site)
	}
	if count, site, ok := strings.Cut(rest, blockedAt); ok {
		rest = count + blockedAt + m.printedSite(site)
	}
	return owner + waiters + rest
}

// printedSite restores "void a.b.c(int)(File.java:12)".
func (m *Mapping) printedSite(site string) string {
	method, source, ok := strings.Cut(site, ")(")
	if !ok || !strings.HasSuffix(source, ")") {
		return site
	}
	method, source = m.Site(method+")", strings.TrimSuffix(source, ")"))
	return method + "(" + source + ")"
}
