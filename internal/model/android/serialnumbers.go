package android

import "strings"

// withoutSerialNumbers makes one name of those that differ only in a frame id, fence, tid or time:
// "Choreographer#doFrame 5120" loses its number, and "(owner tid: 812)" becomes "(owner tid: N)".
// So does "toggle#17". A number that is part of a word, a message code (": #159") or a source line
// ("A.kt:12") stays.
// An installed file's path loses the random parts that each install gives it.
func withoutSerialNumbers(name string) string {
	name = withoutInstallIDs(name)
	if !strings.ContainsAny(name, digits) {
		return name
	}
	short := make([]byte, 0, len(name))
	textEnd := 0 // where short ends, without the numbers that trail it
	for i := 0; i < len(name); {
		length := 0
		if i > 0 && (strings.IndexByte(" (=", name[i-1]) >= 0 || name[i-1] == '#' && !strings.HasSuffix(name[:i], messageCode)) {
			length = numberLength(name[i:])
		}
		if length == 0 {
			short, length = append(short, name[i]), 1
			if name[i] != ' ' {
				textEnd = len(short)
			}
		} else if short = append(short, 'N'); name[i-1] != ' ' {
			textEnd = len(short)
		}
		i += length
	}
	if textEnd == len(short) || textEnd == 0 {
		return string(short)
	}
	return strings.TrimRight(string(short[:textEnd]), " :")
}

// withoutInstallIDs turns "/data/app/~~RANDOM==/com.example-RANDOM==/base.apk" into
// "/data/app/com.example/base.apk".
func withoutInstallIDs(name string) string {
	const root = "/data/app/"
	before, rest, ok := strings.Cut(name, root)
	if !ok {
		return name
	}
	if strings.HasPrefix(rest, "~~") {
		_, rest, _ = strings.Cut(rest, "/")
	}
	folder, file, ok := strings.Cut(rest, "/")
	if !ok {
		return name
	}
	app, _, _ := strings.Cut(folder, "-")
	return before + root + app + "/" + withoutInstallIDs(file)
}

const (
	digits = "0123456789"
	// messageCode comes before the "what" of a Handler's message, which tells one kind from another.
	messageCode = ": #"
)

// numberLength returns the length of the whole, decimal or hexadecimal number that text begins with.
func numberLength(text string) int {
	if hex, ok := strings.CutPrefix(text, "0x"); ok {
		return len(text) - len(strings.TrimLeft(hex, digits+"abcdefABCDEF"))
	}
	unsigned := strings.TrimPrefix(text, "-")
	rest := strings.TrimLeft(unsigned, digits)
	if len(rest) == len(unsigned) {
		return 0
	}
	if fraction, ok := strings.CutPrefix(rest, "."); ok && strings.IndexAny(fraction, digits) == 0 {
		return len(text) - len(strings.TrimLeft(fraction, digits)) // a unit may follow
	}
	if rest != "" && strings.IndexByte(" ),", rest[0]) < 0 {
		return 0
	}
	return len(text) - len(rest)
}
