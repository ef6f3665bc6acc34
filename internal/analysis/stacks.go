package analysis

// Stacks is what the profilers recorded.
type Stacks struct{}

func analyzeStacks(_ *scope, out *section) *Stacks {
	out.absent("it is not analysed")
	return nil
}

func stackMetrics() []MetricInfo { return nil }
