package r8

import (
	"regexp"
	"strings"
	"sync"
)

var compilationPrefixes = []string{
	"JIT compiling baseline ", "JIT compiling osr ", "JIT compiling optimized ", "JIT compiling ", "Compiling ",
}

// SliceName restores the classes and methods in the name of a slice. ART's and the framework's have
// known forms: JIT compilation, class loading and verification, monitor contention and Looper messages.
// In any other, it restores what cannot be an ordinary word.
func (m *Mapping) SliceName(name string) string {
	if m == nil {
		return name
	}
	for _, prefix := range compilationPrefixes {
		if method, ok := strings.CutPrefix(name, prefix); ok && strings.Contains(method, "(") {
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
	}
	if strings.HasPrefix(name, "monitor contention with owner ") {
		return m.contentionName(name)
	}
	if handler, callback, ok := strings.Cut(name, ": "); ok && m.isHandler(handler) && m.classes[callback] != nil {
		return m.Class(handler) + ": " + m.Class(callback)
	}
	if !strings.ContainsAny(name, ".$@") {
		return name
	}
	return javaName().ReplaceAllStringFunc(name, m.nameInText)
}

// isHandler reports whether a slice named "TEXT: CALLBACK" is a Looper message. That takes a class with
// a package, since one without may be called like any word.
func (m *Mapping) isHandler(text string) bool {
	dot := strings.LastIndexByte(text, '.')
	if dot < 0 || dot == len(text)-1 || strings.Contains(text, " ") {
		return false
	}
	isCapitalised := 'A' <= text[dot+1] && text[dot+1] <= 'Z'
	return isCapitalised || m.classes[text] != nil
}

// javaName matches a dotted name, perhaps with "#method" or an object's "@hash". It takes in a slash
// before it and a dot after it, so that neither a file's path nor "e.g." is found in a mapping.
var javaName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/?[\pL\pN_$][\pL\pN_$.]*(#[\pL_$][\pL\pN_$]*|@[0-9a-f]{5,8}\b)?`)
})

// nameInText restores a match of javaName: a class, alone or with one member.
func (m *Mapping) nameInText(text string) string {
	if class, hash, ok := strings.Cut(text, "@"); ok {
		return m.Class(class) + "@" + hash
	}
	// A class without a package may be called like any word, unless it is an inner one.
	isClass := func(name string) bool { return strings.ContainsAny(name, ".$") && m.classes[name] != nil }
	if isClass(text) {
		return m.Class(text)
	}
	// The runtime and Kotlin name generated classes after their outer one.
	if outer, inner, ok := strings.Cut(text, "$"); ok && isClass(outer) && !strings.ContainsAny(inner, ".#") {
		return m.Class(outer) + "$" + inner
	}
	at := strings.LastIndexAny(text, ".#")
	if at < 0 || at == len(text)-1 || !isClass(text[:at]) {
		return text
	}
	class, member := text[:at], text[at+1:]
	if method := m.Method(class + "." + member); text[at] == '.' || method != m.Class(class)+"."+member {
		return method
	}
	return m.Class(class) + text[at:]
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
