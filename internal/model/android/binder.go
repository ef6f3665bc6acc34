package android

import (
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// Transaction is a binder call, from Trace.Binder, with the threads at its two ends.
type Transaction struct {
	*trace.BinderCall
	// ServerThread is NoThread if the trace did not see the call arrive.
	ClientThread, ServerThread trace.ThreadID
}

// TransactionOf finds the threads of a call.
func TransactionOf(t *trace.Trace, call *trace.BinderCall) Transaction {
	x := Transaction{call, t.SliceThread(call.Client), trace.NoThread}
	if call.Server != trace.NoSlice {
		x.ServerThread = t.SliceThread(call.Server)
	}
	return x
}

// Listed reports whether Perfetto's android_binder_txns has the call. It omits one that never
// arrived or ended, that has a thread of no known process, or whose reply outlasts it.
func (x Transaction) Listed(t *trace.Trace) bool {
	if x.ServerThread == trace.NoThread ||
		t.Threads[x.ClientThread].Process == trace.NoProcess || t.Threads[x.ServerThread].Process == trace.NoProcess {
		return false
	}
	client, server := t.Slices.At(x.Client).Dur, t.Slices.At(x.Server).Dur
	return x.OneWay || server != trace.Unfinished && client >= server
}

// AIDL returns the slice that names the method which served the call, or NoSlice. For a synchronous
// call that is the alphabetically first such child of the reply. The server of a one-way call opens
// it just after receiving the call.
func (x Transaction) AIDL(t *trace.Trace) trace.SliceID {
	found := trace.NoSlice
	if x.Server == trace.NoSlice {
		return found
	}
	if x.OneWay {
		received := t.Slices.At(x.Server)
		later := t.SlicesStartingIn(received.Track, trace.Span{Start: received.TS, End: t.Span.End + 1})
		for len(later) > 0 && later[0] <= x.Server {
			later = later[1:]
		}
		if len(later) > 0 && isServerMethod(t.SliceName(later[0])) {
			return later[0]
		}
		return found
	}
	for child := range t.Children(x.Server) {
		if name := t.SliceName(child); isServerMethod(name) && (found == trace.NoSlice || name < t.SliceName(found)) {
			found = child
		}
	}
	return found
}

func isServerMethod(name string) bool {
	return strings.HasPrefix(name, "AIDL::") && (strings.HasSuffix(name, "Server") || strings.HasSuffix(name, "server")) ||
		strings.HasPrefix(name, "HIDL::") && strings.HasSuffix(name, "server")
}

// IsClientMethod reports whether a slice is the one that generated code puts around a binder call.
func IsClientMethod(name string) bool {
	return (strings.HasPrefix(name, "AIDL::") || strings.HasPrefix(name, "HIDL::")) &&
		(strings.HasSuffix(name, "Client") || strings.HasSuffix(name, "client"))
}

// Method names the call as "Interface.method", from the server's slices or else the client's.
// It returns "" if neither marked it, as they do only under the aidl or hal category.
func (x Transaction) Method(t *trace.Trace) string {
	slice := x.AIDL(t)
	if slice == trace.NoSlice {
		slice = t.Slices.Parent(x.Client)
		if slice == trace.NoSlice || !IsClientMethod(t.SliceName(slice)) {
			return ""
		}
	}
	return BinderMethod(t.SliceName(slice))
}

// BinderMethod reads "Interface.method" from the name of a slice of generated code, such as
// AIDL::java::IFoo::bar::server or HIDL::IFoo::bar::client. It returns "" for any other.
func BinderMethod(name string) string {
	if !isServerMethod(name) && !IsClientMethod(name) {
		return ""
	}
	parts := strings.Split(name, "::")
	if len(parts) < 4 {
		return ""
	}
	return parts[len(parts)-3] + "." + parts[len(parts)-2]
}
