package prose

// JoinOr lists choices as a sentence does: "a, b or c".
func JoinOr[Choice ~string](choices []Choice) (text string) {
	for i, choice := range choices {
		switch {
		case i == 0:
		case i == len(choices)-1:
			text += " or "
		default:
			text += ", "
		}
		text += string(choice)
	}
	return text
}
