package farm

// turn is one run of one build, which is an index into the plan's.
type turn struct{ build, run int }

// turnsOf orders a device's runs so that a steady drift weighs the same on every build: A B, B A, A B.
// That also halves the installs. Every second device begins from the other end.
func turnsOf(builds, runs, device int) (turns []turn) {
	for run := 1; run <= runs; run++ {
		for i := range builds {
			if (run+device)%2 == 0 {
				i = builds - 1 - i
			}
			turns = append(turns, turn{i, run})
		}
	}
	return turns
}
