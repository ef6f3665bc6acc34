package shell

import (
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

func (sh *shell) expansion() *expand.Config {
	if sh.expander == nil {
		sh.expander = &expand.Config{Env: environment{sh}, CmdSubst: sh.substitute}
	}
	sh.expander.NoUnset = sh.isSet('u')
	return sh.expander
}

// check ends the shell after a failed expansion.
func (sh *shell) check(err error) {
	if err != nil {
		sh.status, sh.jump = sh.failf("%v", err), exitJump
	}
}

// lockedBuffer collects a substitution's output, which background jobs may write too.
type lockedBuffer struct {
	sync.Mutex
	data []byte
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	b.data = append(b.data, p...)
	return len(p), nil
}

func (sh *shell) substitute(w io.Writer, substitution *syntax.CmdSubst) error {
	var output lockedBuffer
	if child := sh.fork(Streams{sh.Stdin, &output, sh.Stderr}); child != nil {
		sh.substituted = child.runForked(substitution.Stmts...)
	}
	output.Lock()
	defer output.Unlock()
	_, err := w.Write(output.data)
	return err
}

func (sh *shell) literal(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	parts := slices.Clone(word.Parts)
	for i, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok && strings.Contains(lit.Value, `\`) { // Literal would keep the backslashes
			parts[i] = &syntax.SglQuoted{Value: strings.NewReplacer(`\\`, `\`, `\`, "").Replace(lit.Value)}
		}
	}
	text, err := expand.Literal(sh.expansion(), &syntax.Word{Parts: parts})
	sh.check(err)
	return text
}

// fields expands words into arguments. Globs are matched here, since expand joins paths as the host does.
func (sh *shell) fields(words []*syntax.Word) []string {
	var all []string
	config := sh.expansion()
	for _, word := range words {
		fields, err := expand.Fields(config, word)
		sh.check(err)
		mayGlob := !sh.isSet('f') && slices.ContainsFunc(word.Parts, mayHoldGlob)
		for _, field := range fields {
			if mayGlob && pattern.HasMeta(field, 0) {
				all = append(all, sh.glob(field)...)
			} else {
				all = append(all, field)
			}
		}
	}
	return all
}

func mayHoldGlob(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit:
		return pattern.HasMeta(part.Value, 0)
	case *syntax.ParamExp, *syntax.CmdSubst:
		return true
	}
	return false
}

func (sh *shell) glob(field string) []string {
	matches := sh.process.Glob(strings.ReplaceAll(sh.resolve(field), "[!", "[^"))
	if len(matches) == 0 {
		return []string{field}
	}
	if !path.IsAbs(field) {
		for i := range matches {
			matches[i] = strings.TrimPrefix(strings.TrimPrefix(matches[i], sh.dir), "/")
		}
	}
	return matches
}

func (sh *shell) resolve(name string) string {
	return Command{Dir: sh.dir}.Resolve(name)
}

// Resolve returns the absolute path that the command means by name.
func (c Command) Resolve(name string) string {
	if name == "" {
		return ""
	}
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(c.Dir, name)
}

// matches reports whether text fits a pattern of case.
func (sh *shell) matches(word *syntax.Word, text string) bool {
	glob, err := expand.Pattern(sh.expansion(), word)
	sh.check(err)
	if glob == "*" || !strings.ContainsAny(glob, `*?[\`) {
		return glob == "*" || glob == text
	}
	expression, err := pattern.Regexp(glob, pattern.EntireString)
	if err != nil {
		return glob == text
	}
	matched, _ := regexp.MatchString(expression, text) // a pattern that is no expression matches nothing
	return matched
}
