package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets garbage grow with what a collection must scan, rather than with the whole
// heap. A trace's tables hold no pointers, so that costs little time and nearly halves the peak.
func paceCollector() {
	// Under smallHeap, as on a farm with many small traces, collections would take more than they save.
	const smallHeap, leastGarbage, leastPercent, mostPercent = 96 << 20, 8 << 20, 1, 200
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(sizes)
	live, scanned := max(1, sizes[0].Value.Uint64()), sizes[1].Value.Uint64()
	debug.SetGCPercent(int(min(max(100*max(leastGarbage, scanned/2, smallHeap-min(smallHeap, live))/live, leastPercent), mostPercent)))
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{}) // after the next collection
}
