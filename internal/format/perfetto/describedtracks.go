package perfetto

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// Fields of TrackDescriptor that only SQL shows, and the values of the one about merging.
const (
	trackOrdering    = 11
	trackRank        = 12
	trackDescription = 14
	trackMerging     = 15
	trackMergeKey    = 16
	trackMergeNumber = 17

	neverMerged, mergedByKey = 2, 3
)

type trackDetails struct {
	source                []trace.Value
	description, mergeKey string
	merging               uint64
}

func readTrackDetails(m *message, s *sequence) trackDetails {
	const categories = 2
	d := trackDetails{description: m.text(trackDescription), mergeKey: m.text(trackMergeKey), merging: m.uint(trackMerging)}
	if m.has(trackMergeNumber) {
		d.mergeKey = fmt.Sprint(m.uint(trackMergeNumber))
	}
	for _, v := range []trace.Value{
		trace.TextValue("category", string(bytes.Join(slices.Collect(each(m.bytes(trackCounter), categories)), []byte(",")))),
		{Key: "has_first_packet_on_sequence", Kind: trace.BoolArg, Number: int64(flagOf(s.hasStart))},
		trace.TextValue("child_ordering", nameAt(m.uint(trackOrdering), "lexicographic", "chronological", "explicit")),
		trace.TextValue("description", d.description),
	} {
		if v.Text != "" || v.Number != 0 {
			d.source = append(d.source, v)
		}
	}
	if m.has(trackRank) {
		d.source = append(d.source, trace.Value{Key: "sibling_order_rank", Number: int64(m.int32(trackRank))})
	}
	return d
}

// siblingKey names the descriptors that share their tracks: those of one parent with one name or key.
type siblingKey struct {
	parent  *descriptor
	isByKey bool
	key     string
}

var (
	scopeNames  = [...]string{trace.GlobalScope: "global", trace.ThreadScope: "thread", trace.ProcessScope: "process"}
	mergedKinds = [...]*trace.TrackKind{
		trace.GlobalScope:  trace.SliceKind("global_merged_track_event", trace.GlobalScope),
		trace.ThreadScope:  trace.SliceKind("thread_merged_track_event", trace.ThreadScope),
		trace.ProcessScope: trace.SliceKind("process_merged_track_event", trace.ProcessScope),
	}
)

// describedTrack returns a descriptor's track, or the first of those that it shares. A report keeps each apart.
func (b *importer) describedTrack(d *descriptor, eventName trace.StringID, depth int) trace.TrackID {
	if d.track != trace.NoTrack {
		return d.track
	}
	b.resolve(d)
	if d.root == trace.ThreadScope && !d.isSeparate && !d.isCounter {
		d.track = b.Tracks.OfThread(b.Tasks.At(trace.ThreadID(d.owner)))
		b.describe(d, d.track, trace.NoTrack)
		return d.track
	}
	name, isChild := b.Trace.Text(d.name), d.root == trace.GlobalScope && !d.isLegacy
	if isChild && d.uuid == 0 && !d.isDeclared {
		name = "Default Track"
	} else if isChild && !d.isCounter {
		name = cmp.Or(name, b.Trace.Text(eventName))
	}
	parent := trace.NoTrack
	if isChild && d.parent != nil && d.parent.root == trace.GlobalScope && depth < maxTrackDepth {
		parent = b.describedTrack(d.parent, trace.NoString, depth+1)
	}
	if isChild && !d.isCounter && d.details.merging != neverMerged && !b.Options.Corrected {
		d.lanes = b.siblingsOf(d, name, parent)
		d.track = b.Slices.FirstLane(d.lanes)
		return d.track
	}
	typeName := cmp.Or(d.instants, scopeNames[d.scope]+map[bool]string{true: "_counter"}[d.isCounter]+"_track_event")
	d.track = b.Tracks.New(d.scope, d.owner, trace.Track{Name: name, Type: typeName, IsCounter: d.isCounter, Unit: d.unit})
	b.describe(d, d.track, parent, trace.Value{Key: "track_uuid", Number: int64(d.uuid)})
	return d.track
}

func (b *importer) siblingsOf(d *descriptor, name string, parent trace.TrackID) *trace.Lanes {
	key := siblingKey{d.parent, d.details.merging == mergedByKey, name}
	if key.isByKey {
		key.key = d.details.mergeKey
	}
	lanes := b.trackEvents.siblings[key]
	if lanes == nil {
		lanes = trace.NewLanes(mergedKinds[d.scope], d.owner, b.Intern(name))
		lanes.Describe = func(track trace.TrackID, place int) {
			b.describe(d, track, parent, trace.Value{Key: "parent_track_uuid", Number: int64(cmp.Or(d.parent, &descriptor{}).uuid)},
				trace.Value{Key: "merge_key_type", Number: 2 * int64(flagOf(key.isByKey))}, trace.TextValue("merge_key_value", key.key),
				trace.Value{Key: "track_compressor_idx", Number: int64(place)})
		}
		lookup.Put(&b.trackEvents.siblings, key, lanes)
	}
	return lanes
}

func (b *importer) describe(d *descriptor, track, parent trace.TrackID, dimensions ...trace.Value) {
	b.Trace.Tracks[track].Parent, b.Trace.Tracks[track].Description = parent, d.details.description
	if !d.isLegacy && !b.Options.Corrected {
		isRoot := flagOf(d.root != trace.GlobalScope || d.uuid == 0)
		b.Args.Track(track, trace.TrackArguments{Dimensions: dimensions, Source: append([]trace.Value{
			trace.TextValue("source", "descriptor"), {Key: "trace_id", Number: int64(d.uuid)}, {Key: "is_root_in_scope", Kind: trace.BoolArg, Number: int64(isRoot)},
		}, d.details.source...)})
	}
}
