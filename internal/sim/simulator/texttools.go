package simulator

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

func runCat(c *invocation) {
	if len(c.args) == 0 { // passed on as it comes
		_, err := io.Copy(c.Stdout, c.Stdin)
		c.check("write", err)
	} else if _, names, ok := c.parse("u"); ok {
		c.eachInput(names, func(_ string, data []byte) { c.write(data) })
	}
}

// count reads the -c or -n of head and tail.
func (c *invocation) count(flags options) (n int, ok bool) {
	text := cmp.Or(flags['c'], flags['n'], "10")
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		c.failf("not integer: %s", text)
	}
	return n, c.status == 0
}

func runHead(c *invocation) {
	flags, names, _ := c.parse("c:n:")
	n, ok := c.count(flags)
	switch {
	case !ok:
	case flags.has('c'): // it must not wait for the end of an open stdin
		input := c.Stdin
		if len(names) > 0 {
			file, err := c.process.Open(c.Resolve(names[0]), os.O_RDONLY)
			if input = file; !c.check(names[0], err) {
				return
			}
		}
		_, err := io.Copy(c.Stdout, io.LimitReader(input, int64(n)))
		c.check("write", err)
	default:
		c.eachInput(names, func(_ string, data []byte) {
			lines := slices.Collect(bytes.Lines(data))
			c.write(bytes.Join(lines[:min(n, len(lines))], nil))
		})
	}
}

func runTail(c *invocation) {
	flags, names, _ := c.parse("c:n:")
	n, ok := c.count(flags)
	if !ok {
		return
	}
	start := func(length int) int {
		if strings.HasPrefix(flags['c']+flags['n'], "+") {
			return min(max(n-1, 0), length)
		}
		return max(length-n, 0)
	}
	c.eachInput(names, func(_ string, data []byte) {
		if flags.has('c') {
			c.write(data[start(len(data)):])
			return
		}
		lines := slices.Collect(bytes.Lines(data))
		c.write(bytes.Join(lines[start(len(lines)):], nil))
	})
}

// grepPattern compiles grep's pattern. Without -E, the operators of Go's syntax need a backslash.
func grepPattern(pattern string, flags options) (*regexp.Regexp, error) {
	if flags.has('F') {
		pattern = regexp.QuoteMeta(pattern)
	} else if !flags.has('E') {
		var swaps []string
		for _, operator := range strings.Split("|+?(){}", "") {
			swaps = append(swaps, `\`+operator, operator, operator, `\`+operator)
		}
		pattern = strings.NewReplacer(swaps...).Replace(pattern)
	}
	if flags.has('x') {
		pattern = "^(?:" + pattern + ")$"
	}
	if flags.has('i') {
		pattern = "(?i)" + pattern
	}
	return regexp.Compile(pattern)
}

func runGrep(c *invocation) {
	flags, operands, ok := c.parse("EFiqvxcoam:e:A:")
	if flags.has('e') {
		operands = append([]string{flags['e']}, operands...)
	}
	if !ok || len(operands) == 0 {
		c.status = 2
		return
	}
	pattern, err := grepPattern(operands[0], flags)
	if !c.check(operands[0], err) {
		c.status = 2
		return
	}
	found := 0
	c.eachInput(operands[1:], func(_ string, data []byte) {
		selected, n := selectLines(string(data), pattern, flags)
		if found += n; flags.has('c') {
			c.printf("%d\n", n)
		} else if !flags.has('q') {
			c.write(selected)
		}
	})
	if found == 0 {
		c.status++
	}
}

func selectLines(text string, pattern *regexp.Regexp, flags options) (selected []byte, found int) {
	limit, _ := strconv.Atoi(flags['m'])   // 0 stands for no limit
	context, _ := strconv.Atoi(flags['A']) // and for no context
	trailing := 0
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if (limit == 0 || found < limit) && pattern.MatchString(line) != flags.has('v') {
			if found, trailing = found+1, context+1; flags.has('o') {
				line = strings.Join(pattern.FindAllString(line, -1), "\n")
			}
		}
		if trailing > 0 {
			selected, trailing = fmt.Appendln(selected, line), trailing-1
		}
	}
	return selected, found
}

func runWc(c *invocation) {
	if flags, names, ok := c.parse("cl"); ok {
		c.eachInput(names, func(name string, data []byte) {
			n := len(data)
			if flags.has('l') {
				n = bytes.Count(data, []byte("\n"))
			}
			c.printf("%s\n", strings.TrimSuffix(fmt.Sprint(n, " ", name), " -"))
		})
	}
}

func runChecksum(c *invocation) {
	c.eachInput(c.args, func(name string, data []byte) {
		switch c.name {
		case "md5sum":
			c.printf("%x  %s\n", md5.Sum(data), name)
		case "sha1sum":
			c.printf("%x  %s\n", sha1.Sum(data), name)
		default:
			c.printf("%x  %s\n", sha256.Sum256(data), name)
		}
	})
}

func runPrintf(c *invocation) {
	if len(c.args) == 0 {
		c.failf("Needs 1 argument")
		return
	}
	for values := c.args[1:]; ; {
		text, used, err := expand.Format(&expand.Config{}, c.args[0], values)
		if !c.check(c.args[0], err) {
			return
		}
		if c.write([]byte(text)); used == 0 || used == len(values) {
			return
		}
		values = values[used:]
	}
}
