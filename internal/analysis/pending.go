package analysis

func analyzeLifecycle(*scope, *section) *Lifecycle { return nil }
func lifecycleMetrics() []MetricInfo               { return nil }

func analyzeStartups(*scope, *section) *Startups { return nil }
func startupMetrics() []MetricInfo               { return nil }

func analyzeFrames(*scope, *section) *Frames { return nil }
func frameMetrics() []MetricInfo             { return nil }

func analyzeContention(*scope, *section) *Contention { return nil }
func contentionMetrics() []MetricInfo                { return nil }

func analyzeSlices(*scope, *section) *Slices { return nil }
func sliceMetrics() []MetricInfo             { return nil }

func analyzeBinder(*scope, *section) *Binder { return nil }
func binderMetrics() []MetricInfo            { return nil }

func analyzeCPU(*scope, *section) *CPU { return nil }
func cpuMetrics() []MetricInfo         { return nil }

func analyzeMemory(*scope, *section) *Memory { return nil }
func memoryMetrics() []MetricInfo            { return nil }

func analyzeGPU(*scope, *section) *GPU { return nil }
func gpuMetrics() []MetricInfo         { return nil }

func analyzePower(*scope, *section) *Power { return nil }
func powerMetrics() []MetricInfo           { return nil }
