package perfetto_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/testenv"
)

// mutator damages a message's meaning but not its syntax, which random bytes rarely manage.
type mutator struct {
	*rand.Rand
	rate float64
}

func (m mutator) strikes() bool { return m.Float64() < m.rate }

func (m mutator) mutate(message []byte, isTop bool) (out []byte) {
	for rest := message; len(rest) > 0; {
		number, kind, size := protowire.ConsumeField(rest)
		if size < 0 {
			return message // a string
		}
		_, _, tagSize := protowire.ConsumeTag(rest)
		value := rest[tagSize:size]
		rest = rest[size:]
		copies := 1
		if m.strikes() {
			copies = m.IntN(3)
		}
		if !isTop && m.strikes() {
			number = protowire.Number(1 + m.IntN([]int{13, 80, 510}[m.IntN(3)]))
		}
		for range copies {
			out = m.appendValue(protowire.AppendTag(out, number, kind), kind, value)
		}
	}
	return out
}

func (m mutator) appendValue(out []byte, kind protowire.Type, value []byte) []byte {
	switch {
	case kind == protowire.VarintType && m.strikes():
		edges := []uint64{0, 1, 2, 3, 64, 100, 101, 1023, 1<<16 - 1, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1<<63 - 1, 1 << 63, 1<<64 - 1}
		return protowire.AppendVarint(out, edges[m.IntN(len(edges))])
	case kind == protowire.BytesType:
		inner, _ := protowire.ConsumeBytes(value)
		return protowire.AppendBytes(out, m.mutate(inner, false))
	}
	return append(out, value...)
}

func TestNonsenseStillGivesAReport(t *testing.T) {
	mutants := testenv.Trials(600, 90)
	seeds, read := fuzzSeeds(), 0
	for seed := range mutants {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := mutator{rand.New(rand.NewPCG(uint64(seed), 0)), []float64{0.003, 0.02, 0.1}[seed%3]}
			tr, err := ingest.Read(t.Context(), bytes.NewReader(m.mutate(seeds[seed%len(seeds)], true)), ingest.Options{Tables: trace.AllTables})
			if err != nil {
				return // its first packet no longer looks like one
			}
			read++
			checkInvariants(t, tr)
			scene.Analyze(t, tr, analysis.Options{})
		})
	}
	if read < mutants*9/10 {
		t.Errorf("only %d of %d could be read, so the others tested nothing", read, mutants)
	}
}
