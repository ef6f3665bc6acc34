package trace

import (
	"cmp"
	"iter"

	"github.com/capture/capture/internal/model/trace/slab"
)

// StateRows is the table of thread states.
type StateRows struct {
	packedRows[packedState, ThreadState]
}

type packedState struct {
	packedTime
	// Each id has idBits. Above the thread are the low 10 bits of the state. Above the detail, which
	// is the CPU in a Running row, are its other 6, IOWait and FromIRQ.
	thread, detail uint32
}

const lowStateBits, ioWaitShift, fromIRQShift = 32 - idBits, 28, 30

func (s *StateRows) row(id StateID) *packedState { return s.rows.At(int32(id)) }

// At returns a state.
func (s *StateRows) At(id StateID) ThreadState {
	row := s.row(id)
	if row.dur == isWhole {
		return *s.whole.At(int32(row.start))
	}
	state := State(row.thread>>idBits | row.detail>>idBits<<lowStateBits) // the flags fall off its top
	detail, cpu := int32(row.detail&idMask), uint16(0)
	if state == Running {
		detail, cpu = 0, uint16(detail)
	}
	return ThreadState{
		TS: s.bases[id>>runBits] + Nanos(row.start), Dur: row.duration(), Thread: ThreadID(row.thread & idMask), detail: detail,
		State: state, CPU: cpu, IOWait: Maybe(row.detail >> ioWaitShift & 3), FromIRQ: Maybe(row.detail >> fromIRQShift),
	}
}

// Start is quicker than At for a state's TS.
func (s *StateRows) Start(id StateID) Nanos {
	row := s.row(id)
	if row.dur == isWhole {
		return s.whole.At(int32(row.start)).TS
	}
	return s.bases[id>>runBits] + Nanos(row.start)
}

// Thread is quicker than At for a state's thread.
func (s *StateRows) Thread(id StateID) ThreadID {
	row := s.row(id)
	if row.dur == isWhole {
		return s.whole.At(int32(row.start)).Thread
	}
	return ThreadID(row.thread & idMask)
}

// Each visits some states, and is quicker than At for many.
func (s *StateRows) Each(ids []StateID) iter.Seq2[StateID, ThreadState] {
	return func(yield func(StateID, ThreadState) bool) {
		for i, id := range ids {
			if i%touchedAtOnce == 0 {
				s.touch(ids[i:min(len(ids), i+touchedAtOnce)])
			}
			if !yield(id, s.At(id)) {
				return
			}
		}
	}
}

func (s *StateRows) touch(ids []StateID) {
	var sum Nanos
	for _, id := range ids {
		sum += Nanos(s.row(id).start) + s.bases[id>>runBits]
	}
	use(sum)
}

// All visits the states in order.
func (s *StateRows) All() iter.Seq2[StateID, ThreadState] {
	return func(yield func(StateID, ThreadState) bool) {
		for id := StateID(0); int(id) < s.Len() && yield(id, s.At(id)); {
			id++
		}
	}
}

// open adds an unfinished state. detail is the CPU of a Running one.
func (s *StateRows) open(pool *slab.Pool, ts Nanos, thread ThreadID, state State, detail int32, fromIRQ Maybe) StateID {
	index, row := s.rows.Add(pool)
	start, fits := s.startOf(index, ts)
	row.start, row.dur = start, 0
	row.thread = uint32(thread) | uint32(state)<<idBits
	row.detail = uint32(detail) | uint32(state)>>lowStateBits<<idBits | uint32(fromIRQ)<<fromIRQShift
	if !fits || uint32(thread)|uint32(detail) > idMask {
		whole := ThreadState{TS: ts, Dur: Unfinished, Thread: thread, State: state, detail: detail, FromIRQ: fromIRQ}
		if state == Running {
			whole.CPU, whole.detail = uint16(detail), 0
		}
		row.packedTime = s.keepWhole(whole)
	}
	return StateID(index)
}

// wholeRow returns a state that can be changed in any way.
func (s *StateRows) wholeRow(id StateID) *ThreadState {
	row := s.row(id)
	if row.dur != isWhole {
		row.packedTime = s.keepWhole(s.At(id))
	}
	return s.whole.At(int32(row.start))
}

func (s *StateRows) setDur(id StateID, dur Nanos) {
	row := s.row(id)
	if length, fits := packDur(dur); fits && row.dur != isWhole {
		row.dur = length
	} else {
		s.wholeRow(id).Dur = dur
	}
}

// setReason sets what is known of why a thread was blocked.
func (s *StateRows) setReason(id StateID, ioWait Maybe, function StringID) {
	was := s.At(id)
	ioWait, detail := cmp.Or(ioWait, was.IOWait), cmp.Or(int32(function), was.detail)
	if row := s.row(id); row.dur != isWhole && detail <= idMask {
		row.detail = row.detail&^(idMask|3<<ioWaitShift) | uint32(detail) | uint32(ioWait)<<ioWaitShift
	} else {
		whole := s.wholeRow(id)
		whole.IOWait, whole.detail = ioWait, detail
	}
}
