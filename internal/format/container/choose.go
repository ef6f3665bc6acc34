package container

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/anyof"
)

const maxNamesInMessage = 20

// Role is what a file in an archive is good for.
type Role int

// The roles. A file of a later one is taken before any of an earlier one.
const (
	Useless Role = iota
	// Supplement has names for a Preferred file, and is read after it.
	Supplement
	// Dump is read beside whichever file is taken, and so is BugReport, which is a bug report's main text.
	Dump
	BugReport
	Readable
	Preferred
)

// Choice picks a file from an archive.
type Choice struct {
	// RoleOf goes by a file's first bytes.
	RoleOf func(head []byte) Role
	// Name, unless "", is the file's name, or the end of it.
	Name string
}

// SeveralError says that the user must choose among an archive's files.
type SeveralError struct {
	Kind  string
	Names []string
}

func (e *SeveralError) Error() string {
	return fmt.Sprintf("the %s file holds %d traces; name one by adding #NAME to its path:%s", e.Kind, len(e.Names),
		listed(e.Names))
}

func listed(names []string) (text string) {
	for _, name := range names[:min(len(names), maxNamesInMessage)] {
		text += fmt.Sprintf("\n  %q", name)
	}
	return text
}

// choose returns the file to read, and then its supplements. It sets Beside.
func (in *Input) choose(kind string, entries []Entry) ([]Entry, error) {
	byRole, name := in.sortByRole(entries), in.choice.Name
	dumps, traces := slices.Concat(byRole[BugReport], byRole[Dump]), slices.Concat(byRole[Preferred], byRole[Readable])
	if len(byRole[BugReport]) > 1 && name == "" {
		return nil, &SeveralError{kind, namesOf(byRole[BugReport])}
	}
	isChosen := func(file Entry) bool {
		return name == "" || file.Name == name || strings.HasSuffix(file.Name, "/"+name)
	}
	isBugReport := slices.ContainsFunc(entries, isMainEntry) || len(byRole[BugReport]) > 0
	if isBugReport && name == "" {
		// Of the device's files in it, many start as a trace does by chance.
		traces = tally.Only(traces, func(file Entry) bool { return anyof.Contains(file.Name, "perfetto-traces/", "systrace") })
		isChosen = func(file Entry) bool {
			return slices.ContainsFunc(traces, file.is) && (len(traces) == 1 ||
				strings.HasPrefix(path.Base(file.Name), "systrace.pf"))
		}
		in.Unread = namesOf(slices.DeleteFunc(slices.Clone(traces), isChosen))
	}
	preferred, readable := tally.Only(byRole[Preferred], isChosen), tally.Only(byRole[Readable], isChosen)
	switch named := tally.Only(dumps, isChosen); {
	case len(preferred) == 1:
		in.Beside = dumps
		return append(preferred, byRole[Supplement]...), nil
	case len(preferred) == 0 && len(readable) == 1:
		in.Beside = dumps
		return readable, nil
	case len(preferred)+len(readable) > 0:
		return nil, &SeveralError{kind, namesOf(traces)}
	case name == "" && len(dumps) > 0:
		in.Beside = dumps[1:]
		return dumps[:1], nil
	case len(named) > 0:
		in.Beside = named[1:]
		return named[:1], nil
	case len(traces)+len(dumps) > 0:
		return nil, fmt.Errorf("the %s file holds no trace named %q, only:%s", kind, name,
			listed(namesOf(append(traces, dumps...))))
	case isBugReport:
		return nil, errors.New("this bug report lacks its main text; take another with `adb bugreport OUT.zip`")
	}
	return nil, fmt.Errorf("the %s file holds no Perfetto trace, nor anything else that capture reads", kind)
}

func (e Entry) is(other Entry) bool { return e.Name == other.Name }

func (in *Input) sortByRole(entries []Entry) (byRole [Preferred + 1][]Entry) {
	for _, file := range entries {
		switch base := path.Base(file.Name); {
		case strings.HasPrefix(base, "._"): // macOS adds one beside each file that it packs
		case path.Ext(base) == ".proto" && in.choice.Name == "": // some of dumpsys's start as a trace does
		case strings.HasPrefix(base, "bugreport") && path.Ext(base) == ".zip": // some makers pack it with their own logs
			byRole[Readable] = append(byRole[Readable], file)
		default:
			role := in.choice.RoleOf(headOf(file))
			byRole[role] = append(byRole[role], file)
		}
	}
	return byRole
}

func isMainEntry(file Entry) bool { return path.Base(file.Name) == "main_entry.txt" }

// isOfBugReport is true of a file that only a bug report has.
func (in *Input) isOfBugReport(file Entry) bool {
	return strings.HasPrefix(file.Name, "FS/data/") || in.choice.RoleOf(headOf(file)) == BugReport
}

func namesOf(entries []Entry) (names []string) {
	for _, file := range entries {
		names = append(names, file.Name)
	}
	return names
}

// headOf returns the start of an archive's file, compressed or not, or nil.
func headOf(file Entry) []byte {
	contents, err := file.open()
	if err != nil {
		return nil
	}
	defer contents.Close()
	buffered := bufio.NewReader(contents)
	in := &Input{Reader: buffered}
	defer in.Close()
	if magic, _ := buffered.Peek(sniffBytes); isArchive(magic) || isContainer(magic) && in.unwrap(magic, nil, 1) != nil {
		return nil
	}
	head, _ := io.ReadAll(io.LimitReader(in, sniffBytes))
	return head
}
