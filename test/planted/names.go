package planted

import (
	"math/rand/v2"
	"strings"
)

// Any word can fall to any role, so that no name tells the answer.
const (
	nouns   = "Cart Feed Geo Ads Sync Chat Menu Media Tile Quote Route Vault Album Font Theme Login Score Inbox Draft"
	verbs   = "parse load merge score format index decode flush resolve verify prepare apply refresh scan commit wait"
	roles   = "io exec worker loader queue bg"
	domains = "com org net io app de jp"
	makers  = "acme orbit kiwi leaf pulse dial easel lingo pico tern"
)

// namer makes up names, none of them twice.
type namer struct {
	random *rand.Rand
	used   map[string]bool
}

func (n namer) word(words string) string { return pick(n.random, strings.Fields(words)...) }

func (n namer) fresh(draw func() string) string {
	for {
		if name := draw(); !n.used[name] {
			n.used[name] = true
			return name
		}
	}
}

func (n namer) slice() string {
	return n.fresh(func() string { return n.word(nouns) + pick(n.random, ".", "Store.", "Manager#") + n.word(verbs) })
}

// thread leaves room for a pool's number in the 15 characters that the kernel keeps.
func (n namer) thread() string {
	return n.fresh(func() string { return strings.ToLower(n.word(nouns)) + "-" + n.word(roles) })
}

func (n namer) process() string {
	return n.fresh(func() string {
		return n.word(domains) + "." + n.word(makers) + "." + strings.ToLower(n.word(nouns))
	})
}

func (n namer) binderMethod() string {
	return n.fresh(func() string { return "AIDL::java::I" + n.word(nouns) + "Service::" + n.word(verbs) + "::server" })
}

func pick[Choice any](random *rand.Rand, choices ...Choice) Choice {
	return choices[random.IntN(len(choices))]
}
