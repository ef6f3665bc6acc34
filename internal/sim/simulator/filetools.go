package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/sim/simulator/shell"
)

const blockSize = 4096

// eachFile calls use for each name that exists, and reports the others.
func (c *invocation) eachFile(names []string, use func(name string, info fs.FileInfo)) {
	for _, name := range names {
		if info, err := c.phone.stat(c.Resolve(name)); c.check(name, err) {
			use(name, info)
		}
	}
}

func runLs(c *invocation) {
	flags, names, ok := c.parse("1adl")
	if !ok {
		return
	}
	if len(names) == 0 {
		names = []string{"."}
	}
	show := func(name string, info fs.FileInfo) {
		if flags.has('l') {
			c.printf("%s 1 shell shell %d %s ", info.Mode(), info.Size(), info.ModTime().UTC().Format("2006-01-02 15:04"))
		}
		c.printf("%s\n", name)
	}
	c.eachFile(names, func(name string, info fs.FileInfo) {
		if !info.IsDir() || flags.has('d') {
			show(name, info)
			return
		}
		for _, entry := range c.phone.readDir(c.Resolve(name)) {
			if info, err := c.phone.stat(path.Join(c.Resolve(name), entry)); err == nil && (entry[0] != '.' || flags.has('a')) {
				show(entry, info)
			}
		}
	})
}

// space returns the disk's size and free room, in bytes.
func (ph *phone) space() (total, free int64) {
	const usedByAndroid = 20 << 30
	ph.mu.Lock()
	defer ph.mu.Unlock()
	return usedByAndroid + ph.capacity, ph.freeBytes()
}

func runStat(c *invocation) {
	flags, names, _ := c.parse("fLc:")
	decimal := func(n int64) string { return strconv.FormatInt(n, 10) }
	c.eachFile(names, func(name string, info fs.FileInfo) {
		fields := []string{"%s", decimal(info.Size()), "%Y", decimal(info.ModTime().Unix()), "%a", fmt.Sprintf("%o", info.Mode().Perm())}
		if flags.has('f') {
			total, free := c.phone.space()
			fields = []string{"%a", decimal(free / blockSize), "%f", decimal(free / blockSize), "%b", decimal(total / blockSize), "%S", decimal(blockSize), "%s", decimal(blockSize)}
		}
		c.printf("%s\n", strings.NewReplacer(append(fields, "%n", name, "%%", "%")...).Replace(cmp.Or(flags['c'], "%n %s")))
	})
}

func runDf(c *invocation) {
	if _, _, ok := c.parse("kP"); ok {
		total, free := c.phone.space()
		c.printf("Filesystem       1K-blocks     Used Available Use%% Mounted on\n/dev/block/dm-40 %9d %8d %9d %3d%% /data\n",
			total>>10, (total-free)>>10, free>>10, 100*(total-free)/total)
	}
}

func runMkdir(c *invocation) {
	flags, names, _ := c.parse("pm:")
	create := c.phone.makeFolder
	if flags.has('p') {
		create = c.phone.makeFolders
	}
	for _, name := range names {
		c.check("'"+name+"'", create(shellDomain, c.Resolve(name)))
	}
}

// runRm is rm and rmdir.
func runRm(c *invocation) {
	flags, names, _ := c.parse("rRf")
	all := flags.has('r') || flags.has('R')
	for _, name := range names {
		info, err := c.phone.stat(c.Resolve(name))
		switch {
		case err != nil:
		case c.name == "rmdir" && !info.IsDir():
			err = errNotFolder
		case c.name == "rm" && info.IsDir() && !all:
			err = shell.ErrIsDirectory
		default:
			err = c.phone.remove(shellDomain, c.Resolve(name), all)
		}
		if !flags.has('f') || !errors.Is(err, errNoFile) {
			c.check(name, err)
		}
	}
}

func runMv(c *invocation) {
	_, names, ok := c.parse("f")
	if !ok {
		return
	}
	if len(names) != 2 {
		c.failf("Need 2 arguments")
		return
	}
	from, to := c.Resolve(names[0]), c.Resolve(names[1])
	if info, err := c.phone.stat(to); err == nil && info.IsDir() {
		to = path.Join(to, path.Base(from))
	}
	c.check("bad '"+names[0]+"'", c.phone.rename(shellDomain, from, to))
}

func runChmod(c *invocation) {
	if len(c.args) < 2 {
		c.failf("Need 2 arguments")
		return
	}
	mode, err := strconv.ParseUint(strings.Replace(c.args[0], "+x", "755", 1), 8, 12)
	if err != nil {
		c.failf("bad mode '%s'", c.args[0])
		return
	}
	for _, name := range c.args[1:] {
		c.check(name, c.phone.chmod(shellDomain, c.Resolve(name), fs.FileMode(mode)))
	}
}

func runTouch(c *invocation) {
	for _, name := range c.args {
		_, err := c.process.Open(c.Resolve(name), os.O_WRONLY|os.O_CREATE)
		c.check("'"+name+"'", err)
	}
}
