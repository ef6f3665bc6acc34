package viewer

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/pkg/browser"
	"mvdan.cc/sh/v3/syntax"
)

// A browser that we start outlives us, and must not hold a script's pipes open.
var silenceBrowser = sync.OnceFunc(func() { browser.Stdout, browser.Stderr = nil, nil })

// OpenBrowser shows an address in the user's browser. Where that starts the browser, it may not
// return until the browser ends.
func (s *Session) OpenBrowser(address string) error {
	s.server.isOwnUserOnly.Store(true)
	silenceBrowser()
	return browser.OpenURL(address)
}

// TunnelCommand returns the command that brings ports to the user's own machine, or "" if this is
// not an SSH session.
func TunnelCommand(ports []int) string {
	if os.Getenv("SSH_CONNECTION")+os.Getenv("SSH_CLIENT")+os.Getenv("SSH_TTY") == "" {
		return ""
	}
	words := []string{"ssh", "-N"}
	for _, port := range ports {
		words = append(words, "-L", fmt.Sprintf("%d:%s", port, loopback(port)))
	}
	host, _ := os.Hostname()
	// The variable holds the client's address and port, then ours.
	if connection := strings.Fields(os.Getenv("SSH_CONNECTION")); len(connection) == 4 {
		host = connection[2]
		if connection[3] != "22" {
			words = append(words, "-p", connection[3])
		}
	}
	if user := os.Getenv("USER"); user != "" {
		host = user + "@" + host
	}
	words = append(words, host)
	for i, word := range words {
		words[i], _ = syntax.Quote(word, syntax.LangBash) // it fails only on NUL, which no variable holds
	}
	return strings.Join(words, " ")
}
