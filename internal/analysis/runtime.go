package analysis

// Runtime is the work of the runtime.
type Runtime struct{}

func analyzeRuntime(_ *scope, out *section) *Runtime {
	out.absent("it is not analysed")
	return nil
}

func runtimeMetrics() []MetricInfo { return nil }
