package shell_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/testenv"
)

// scripts maps a script to what it prints on stdout. Each runs in an empty folder.
func scripts() map[string]string {
	return map[string]string{
		`a=1 b="x  y"; echo $a $b "$b" '$b' ${c:-none} ${#b}`:                                                                "1 x y x  y $b none 4\n",
		`x=/a/b.c.d; echo ${x##*/} ${x%.*} ${x%%.*} ${x#/?}`:                                                                 "b.c.d /a/b.c /a/b /b.c.d\n",
		`s='7 (a b) c) S 1'; set -- ${s##*\) }; echo $# $1 ${2}`:                                                             "2 S 1\n",
		`f='a'\''b'\ c; echo x >'a'\''b'\ c; cat "$f"; ls`:                                                                   "x\na'b c\n",
		`echo $((7 / 2 + 1)) $((2147483647 + 1)); i=1; echo $((i += 2)) $i`:                                                  "4 -2147483648\n3 3\n",
		`[ 4294967297 -eq 1 ] && echo wraps`:                                                                                 "wraps\n",
		`echo 'a\tb'; echo -n x; echo -E 'a\tb'`:                                                                             "a\tb\nxa\\tb\n",
		`f() { local v=$1; g; return 3; }; g() { echo $v $#; }; v=o; f i; echo $? $v`:                                        "i 0\n3 o\n",
		`for i in 1 2 3; do for j in a b; do [ $i = 2 ] && continue 2; echo $i$j; break; done; done`:                         "1a\n3a\n",
		`i=0; until [ $i -ge 2 ]; do i=$((i+1)); done; while false; do :; done; echo $i $?`:                                  "2 0\n",
		`for w in a.pb '*' 7 ''; do case $w in *.pb|x) echo t;; \*) echo s;; [0-9]) echo n;; *) echo e;; esac; done`:         "t\ns\nn\ne\n",
		`if false; then echo 1; elif ! false; then echo 2; else echo 3; fi`:                                                  "2\n",
		`false || echo a; true && false || echo b; if false; then :; fi; echo $?`:                                            "a\nb\n0\n",
		`x=1; (x=2; exit 4); echo $? $x; echo 3 | read x; echo $x`:                                                           "4 1\n1\n",
		`out=$(echo a; echo b >&2; exit 2) 2>/dev/null; echo $? $out`:                                                        "2 a\n",
		`out=$(ls missing 2>&1 >/dev/null); [ -n "$out" ] && echo caught`:                                                    "caught\n",
		`printf 'a b  c\nlast' >f; { read x y; echo "$x|$y"; read z; echo $? $z; } <f`:                                       "a|b  c\n1 last\n",
		`echo ' a ' | { IFS= read -r l; echo "[$l]"; }; IFS=/; p=a/b; set -- $p; echo $2`:                                    "[ a ]\nb\n",
		`printf 'a\000b\n' | { read -r l; echo $l; }; printf '%s-' 1 2; printf '\101%03d\n' 7`:                               "ab\n1-2-A007\n",
		`: >b.x; : >a.x; : >.h.x; echo *.x '*.x' *.none; p='[ab].x'; echo $p; set -f; echo *`:                                "a.x b.x *.x *.none\na.x b.x\n*\n",
		`set -C; echo 1 >f; { echo 2 >f; } 2>/dev/null || echo kept; echo 3 >>f; : >/dev/null; cat f`:                        "kept\n1\n3\n",
		`: >e; echo >s; mkdir d; for t in e s d f; do [ -$t e ] && echo -n $t; done; [ -s s -a ! -e n ] && [ -d d ] && echo`: "ef\n",
		`(exit 3) & p=$!; echo a >f & wait $p; echo $?; wait; cat f`:                                                         "3\na\n",
		`c='x=1; echo $x'; eval "$c"; echo 'y=2' >f; . ./f; echo $y`:                                                         "1\n2\n",
		`set -- a 'b c' d; shift; for p; do echo "$p"; done; set --; for p in "$@"; do echo no; done`:                        "b c\nd\n",
		`trap 'echo bye' EXIT; set -e; false || true; if false; then :; fi; false; echo no`:                                  "bye\n",
		`trap '' HUP; kill -HUP $$; echo alive; kill $$; echo no`:                                                            "alive\n",
		`v=1; cat <<E` + "\n$v \\$v\nE\n":                                                                                    "1 $v\n",
		`f() { :; }; command -v f; command -v missing || echo none; missing 2>/dev/null; echo $?`:                            "f\nnone\n127\n",
		`exec >f; echo a; exec 2>&1; unset f; exit 0; echo b`:                                                                "",
		`while :; do echo y; done | head -c 2`:                                                                               "y\n",
	}
}

func device(t *testing.T) *simulator.Device {
	server, err := simulator.Start(simulator.Options{Devices: []simulator.DeviceSpec{{}}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server.Devices()[0]
}

func TestScripts(t *testing.T) {
	for script, want := range scripts() {
		if got, _ := device(t).Shell("cd /data/local/tmp; exec 2>/dev/null\n" + script); got != want {
			t.Errorf("%s\n got %q\nwant %q", script, got, want)
		}
	}
}

// The expectations are only worth something if Android's own shell meets them too.
func TestMkshAgrees(t *testing.T) {
	mksh := testenv.Program(t, "mksh")
	for script, want := range scripts() {
		cmd := exec.Command(mksh, "-c", script)
		cmd.Dir = t.TempDir()
		if got, _ := cmd.Output(); string(got) != want {
			t.Errorf("%s\n got %q\nwant %q", script, got, want)
		}
	}
}

func TestBadScriptsEndWithAnError(t *testing.T) {
	for script, want := range map[string]string{
		`f() { f; }; f`:               "nested too deeply",
		`x='eval "$x"'; eval "$x"`:    "nested too deeply",
		`f() { echo $(f); }; f`:       "nested too deeply",
		`echo 'sh f' >f; sh f`:        "Try again",
		`echo "unclosed`:              "syntax error",
		`cat <(echo a)`:               "syntax error",
		`echo ${x@#}`:                 "only POSIX",
		`a=(1 2)`:                     "only POSIX",
		`[[ a = a ]]`:                 "only POSIX",
		`set -u; echo $unset; echo 1`: "unbound",
	} {
		if got, _ := device(t).Shell("cd /data/local/tmp\n" + script); !strings.Contains(got, want) {
			t.Errorf("%s prints %.200q, want %q in it", script, got, want)
		}
	}
}
