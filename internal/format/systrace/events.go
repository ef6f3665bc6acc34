package systrace

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// layout says how an event's text becomes a field of FtraceEvent.
type layout struct {
	number protowire.Number
	fields []field
	// isUnordered says that each word is a label and its value, in an order that kernels differ on.
	isUnordered bool
}

// field is a value that follows a label in the text, and ends where the next one's label begins.
type field struct {
	label  []byte
	number protowire.Number
	kind   byte
}

// The kinds of value.
const (
	textValue   = 's'
	numberValue = 'd'
	hexValue    = 'x'
	stateValue  = 'T'
	symbolValue = 'K'
	beginsValue = 'B'
)

// pattern reads a layout from the event's text, in which each value is {NUMBER KIND}. 0 drops a value.
func pattern(number protowire.Number, text string) layout {
	l := layout{number: number}
	for part := range strings.SplitSeq(strings.TrimSuffix(text, "}"), "}") {
		label, value, _ := strings.Cut(part, "{")
		n, _ := strconv.Atoi(value[:len(value)-1])
		l.fields = append(l.fields, field{[]byte(label), protowire.Number(n), value[len(value)-1]})
	}
	return l
}

func pairs(number protowire.Number, text string) layout {
	l := pattern(number, text)
	l.isUnordered = true
	return l
}

const printEvent = 3

func layouts() map[string]layout {
	const woken, clock = "comm={1s} pid={2d} prio={3d}", "{1s} state={2d} cpu_id={3d}"
	return map[string]layout{
		"sched_switch":                   pattern(4, "prev_comm={1s} prev_pid={2d} prev_prio={3d} prev_state={4T} ==> next_comm={5s} next_pid={6d} next_prio={7d}"),
		"sched_wakeup":                   pattern(17, woken),
		"sched_wakeup_new":               pattern(17, woken),
		"sched_waking":                   pattern(20, woken),
		"sched_blocked_reason":           pattern(18, "pid={1d} iowait={3d} caller={2K}"),
		"sched_process_exit":             pattern(238, "comm={1s} pid={2d}"),
		"sched_process_free":             pattern(240, "comm={1s} pid={2d}"),
		"task_newtask":                   pattern(235, "pid={1d} comm={2s} clone_flags={3x}"),
		"task_rename":                    pattern(236, "pid={1d} oldcomm={2s} newcomm={3s} oom_score_adj={4d}"),
		"binder_transaction":             pattern(50, "transaction={1d} dest_node={2d} dest_proc={3d} dest_thread={4d} reply={5d} flags={7x} code={6x}"),
		"binder_transaction_received":    pattern(51, "transaction={1d}"),
		"binder_transaction_alloc_buf":   pattern(323, "transaction={2d} data_size={1d} offsets_size={3d}"),
		"binder_command":                 pattern(485, "cmd={1x}"),
		"binder_return":                  pattern(486, "cmd={1x}"),
		"workqueue_execute_start":        pattern(58, ": function {2K}"),
		"workqueue_execute_end":          {number: 57},
		"binder_lock":                    pattern(53, "tag={1s}"),
		"binder_locked":                  pattern(54, "tag={1s}"),
		"binder_unlock":                  pattern(55, "tag={1s}"),
		"cpu_frequency":                  pattern(11, "state={1d} cpu_id={2d}"),
		"cpu_frequency_limits":           pairs(12, "min={1d}min_freq={1d}max={2d}max_freq={2d}cpu_id={3d}"),
		"cpu_idle":                       pattern(13, "state={1d} cpu_id={2d}"),
		"clock_enable":                   pattern(14, clock),
		"clock_disable":                  pattern(15, clock),
		"clock_set_rate":                 pattern(16, clock),
		"gpu_frequency":                  pattern(332, "state={2d} gpu_id={1d}"),
		"suspend_resume":                 pattern(113, "{1s}[{2d}] {3B}"),
		"suspend_resume_minimal":         pattern(481, "start={1d}"),
		"wakeup_source_activate":         pattern(404, "{1s} state={2x}"),
		"wakeup_source_deactivate":       pattern(405, "{1s} state={2x}"),
		"thermal_temperature":            pattern(341, "thermal_zone={4s} id={1d} temp_prev={3d} temp={2d}"),
		"cdev_update":                    pattern(342, "type={2s} target={1d}"),
		"oom_score_adj_update":           pattern(326, "pid={3d} comm={1s} oom_score_adj={2d}"),
		"rss_stat":                       pairs(313, "mm_id={4d}curr={3d}member={1d}size={2d}"),
		"lowmemory_kill":                 pattern(35, "{1s} ({2d}"),
		"mm_vmscan_direct_reclaim_begin": {number: 46},
		"mm_vmscan_direct_reclaim_end":   {number: 47},
	}
}

// appendFields writes the values that the text has. A kernel may lack any of them.
func (w *writer) appendFields(message []byte, l layout, text []byte) []byte {
	if l.isUnordered {
		for word := range bytes.FieldsSeq(text) {
			if i := slices.IndexFunc(l.fields, func(f field) bool { return bytes.HasPrefix(word, f.label) }); i >= 0 {
				message = w.appendValue(message, &l.fields[i], word[len(l.fields[i].label):])
			}
		}
		return message
	}
	var open *field
	for i := range l.fields {
		value, rest, ok := bytes.Cut(text, l.fields[i].label)
		if !ok && open == nil { // the first label that it has starts the text
			rest, ok = bytes.CutPrefix(text, bytes.TrimSpace(l.fields[i].label))
		}
		if ok {
			message, open, text = w.appendValue(message, open, value), &l.fields[i], rest
		}
	}
	return w.appendValue(message, open, text)
}

func (w *writer) appendValue(message []byte, f *field, text []byte) []byte {
	if f == nil {
		return message
	}
	word, _, _ := bytes.Cut(text, []byte(" "))
	var value int64
	switch f.kind {
	case textValue:
		if !w.isCorrected && bytes.HasSuffix(f.label, []byte("_comm=")) { // trace_processor ends it at a space
			text = word
		}
		return appendBytes(message, f.number, text)
	case numberValue:
		value, _ = strconv.ParseInt(string(bytes.TrimRight(word, "B),")), 10, 64)
	case hexValue:
		value, _ = strconv.ParseInt(string(bytes.TrimPrefix(word, []byte("0x"))), 16, 64)
	case stateValue:
		value = stateBits(word)
	case symbolValue:
		function, _, _ := bytes.Cut(word, []byte("+"))
		value = w.symbol(function)
	case beginsValue:
		if string(word) == "begin" {
			value = 1
		}
	}
	return appendInt(message, f.number, value)
}

// stateBits gives prev_state as Linux 4.4 numbers it, which is what a trace without a kernel's version has.
func stateBits(letters []byte) (state int64) {
	const preempted, idle = 0x800, 0x402
	for _, letter := range letters {
		switch bit := strings.IndexByte("SDTtXZxKWPN", letter); {
		case bit >= 0:
			state |= 1 << bit
		case letter == '+':
			state |= preempted
		case letter == 'I':
			state |= idle
		}
	}
	return state
}
