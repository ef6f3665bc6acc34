package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capture/capture/internal/sim/simulator/story"
)

// apk is what the simulator reads from a file that is installed: its lines of KEY=VALUE. Any other
// content, such as a real APK's, makes a release build of DefaultApp.
type apk struct {
	Package
	split, signer string
	needsSplit    bool
	data          []byte
}

func parseAPK(data []byte) apk {
	keys := map[string]string{}
	for line := range strings.Lines(string(data[:min(len(data), 4096)])) {
		key, value, _ := strings.Cut(line, "=")
		keys[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	a := apk{split: keys["split"], signer: keys["signer"], needsSplit: keys["needs-split"] == "true", data: data}
	a.Name, a.Debuggable, a.Stopped, a.Compilation = cmp.Or(keys["package"], DefaultApp), keys["debuggable"] == "true", true, "verify"
	a.NoBaselineProfile, a.NoProfileInstaller = keys["baseline-profile"] == "false", keys["profileinstaller"] == "false"
	a.SlowStart, _ = time.ParseDuration(keys["slow-start"])
	a.VersionCode, _ = strconv.ParseInt(cmp.Or(keys["version-code"], "1"), 10, 64)
	return a
}

// installSession is one of PackageInstaller's.
type installSession struct {
	mayDowngrade, skipsVerification bool
	apks                            map[string]apk
}

// runInstaller carries out pm's install-* commands. The caller holds mu.
func (c *invocation) runInstaller(out *strings.Builder) {
	ph := c.phone
	if c.arg(0) == "install-create" {
		if slices.Contains(c.args, "--skip-verification") && ph.SDK < 30 {
			c.pmFailf(out, "Error: Unknown option --skip-verification")
			return
		}
		id := strconv.Itoa(ph.newPID(1))
		ph.installs[id] = &installSession{
			mayDowngrade: slices.Contains(c.args, "-d"), skipsVerification: slices.Contains(c.args, "--skip-verification"),
			apks: map[string]apk{},
		}
		fmt.Fprintf(out, "Success: created install session [%s]\n", id)
		return
	}
	id := c.arg(1)
	if id == "-S" {
		id = c.arg(3)
	}
	session := ph.installs[id]
	switch {
	case session == nil:
		c.pmFailf(out, "java.lang.SecurityException: Caller has no access to session %s", id)
	case c.arg(0) == "install-write":
		staged := ph.find(c.arg(5))
		if staged == nil {
			c.pmFailf(out, "Error: Unable to open file: %s", c.arg(5))
			return
		}
		if !strings.HasSuffix(c.arg(4), ".dm") {
			session.apks[c.arg(4)] = parseAPK(staged.data)
		}
		fmt.Fprintf(out, "Success: streamed %d bytes\n", len(staged.data))
	default:
		delete(ph.installs, id)
		if c.arg(0) == "install-commit" {
			if reason := ph.commit(session); reason != "" {
				c.pmFailf(out, "Failure [%s]", reason)
				return
			}
		}
		fmt.Fprintln(out, "Success")
	}
}

func (c *invocation) pmFailf(out *strings.Builder, format string, args ...any) {
	fmt.Fprintf(out, format+"\n", args...)
	c.status = 1
}

// commit installs a session's files, or returns why not.
func (ph *phone) commit(session *installSession) (reason string) {
	all := slices.Collect(maps.Values(session.apks))
	bases := slices.DeleteFunc(slices.Clone(all), func(a apk) bool { return a.split != "" })
	if len(bases) > 1 {
		return "INSTALL_FAILED_INVALID_APK: Split null was defined multiple times"
	} else if len(bases) == 0 {
		return "INSTALL_FAILED_INVALID_APK: Full install must include a base package"
	}
	base, size := bases[0], int64(0)
	for _, a := range all {
		size += int64(len(a.data))
	}
	old := ph.findApp(base.Name)
	switch {
	case base.needsSplit && len(all) == 1:
		return "INSTALL_FAILED_MISSING_SPLIT: Missing split for " + base.Name
	case size > ph.freeBytes():
		return "INSTALL_FAILED_INSUFFICIENT_STORAGE"
	case ph.PlayProtectRefuses && ph.verifies(session, base.Debuggable && old != nil):
		return "INSTALL_FAILED_VERIFICATION_FAILURE"
	case old == nil:
		old = &app{uid: 10200 + ph.newPID(1)%9000}
		ph.apps = append(ph.apps, old)
	case old.signer != base.signer:
		return "INSTALL_FAILED_UPDATE_INCOMPATIBLE: Existing package " + base.Name + " signatures do not match newer version; ignoring!"
	case base.VersionCode < old.VersionCode && (!session.mayDowngrade || ph.UserBuild && !old.Debuggable):
		return fmt.Sprintf("INSTALL_FAILED_VERSION_DOWNGRADE: Downgrade detected: Update version code %d is older than current %d", base.VersionCode, old.VersionCode)
	}
	ph.forceStop(old)
	ph.removeCode(old)
	old.installs++
	old.Package, old.signer, old.hasProfile = base.Package, base.signer, false
	for _, a := range all {
		name := old.codeFolder() + "/base.apk"
		if a.split != "" {
			name = old.codeFolder() + "/split_" + a.split + ".apk"
		}
		ph.files[name] = &file{data: a.data, mode: 0o644}
	}
	return ""
}

// verifies reports whether the verifier is asked. On Android 11 and 12, asking to skip it overrides the setting.
func (ph *phone) verifies(session *installSession, isDebuggableUpdate bool) bool {
	if !session.skipsVerification {
		return ph.VerifiesInstalls
	}
	return !isDebuggableUpdate && (ph.VerifiesInstalls || ph.SDK <= 31)
}

func (a *app) codeFolder() string { return "/data/app/" + a.Name + "-1" }

// codePaths lists an app's APKs. Those that the phone came with have no content.
func (ph *phone) codePaths(a *app) []string {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(ph.files)), func(name string) bool { return !strings.HasPrefix(name, a.codeFolder()+"/") })
	if len(paths) == 0 {
		return []string{a.codeFolder() + "/base.apk"}
	}
	return paths
}

func (ph *phone) removeCode(a *app) {
	for _, name := range ph.codePaths(a) {
		delete(ph.files, name)
	}
}

// runCompiler carries out pm's compile, art and uninstall. The caller holds mu.
func (c *invocation) runCompiler(out *strings.Builder, a *app) {
	ph, filter := c.phone, c.valueOf("-m")
	switch {
	case a == nil:
		c.pmFailf(out, "Failure [package not found]")
		return
	case c.arg(0) == "uninstall":
		ph.forceStop(a)
		ph.removeCode(a)
		ph.apps = slices.DeleteFunc(ph.apps, func(other *app) bool { return other == a })
	case c.arg(0) == "art" && ph.SDK >= 34 && c.arg(1) == "clear-app-profiles":
		a.hasProfile = false
		fmt.Fprintln(out, "Profiles cleared")
		return
	case slices.Contains(c.args, "--reset") && (ph.root.Load() || ph.SDK >= 34):
		a.hasProfile, a.Compilation = false, "verify"
	case !slices.Contains([]string{"verify", "speed-profile", "speed", "everything"}, filter):
		c.pmFailf(out, "Error: %q is not a valid compilation filter.", filter)
		return
	case a.Debuggable, filter == "speed-profile" && !a.hasProfile: // ART falls back, and still succeeds
		a.Compilation = "verify"
	default:
		a.Compilation = filter
	}
	fmt.Fprintln(out, "Success")
}

// amBroadcast knows only the receiver of androidx.profileinstaller, whose process it starts.
func (c *invocation) amBroadcast() {
	if action, ok := strings.CutPrefix(c.valueOf("-a"), "androidx.tracing.perfetto.action."); ok {
		c.tracingBroadcast(action)
		return
	}
	name, _, _ := strings.Cut(c.args[len(c.args)-1], "/")
	action, result := strings.TrimPrefix(c.valueOf("-a"), "androidx.profileinstaller.action."), 0
	c.process.update(func() {
		a := c.phone.findApp(name)
		if a == nil || a.NoProfileInstaller {
			return
		}
		if a.pid() == 0 {
			a.process, a.activity = c.phone.addProcess(c.phone.newPID(story.AppThreads), a.Name), destroyed
		}
		switch {
		case action == "INSTALL_PROFILE" && a.NoBaselineProfile:
			result = 6
		case action == "INSTALL_PROFILE":
			result, a.hasProfile = 1, true
		case slices.Contains(c.args, "WRITE_SKIP_FILE"):
			result = 10
		case slices.Contains(c.args, "DELETE_SKIP_FILE"):
			result = 11
		case slices.Contains(c.args, "DROP_SHADER_CACHE"):
			result = 14
		}
	})
	c.printf("Broadcasting: Intent { act=%s flg=0x400000 }\nBroadcast completed: result=%d\n", c.valueOf("-a"), result)
}
