package analysis

// GC is the garbage collections.
type GC struct{}

func analyzeGC(_ *scope, out *section) *GC {
	out.absent("it is not analysed")
	return nil
}

func gcMetrics() []MetricInfo { return nil }
