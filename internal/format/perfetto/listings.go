package perfetto

import (
	"cmp"
	"slices"

	"github.com/capture/capture/internal/model/trace"
)

func (r *reader) list(kind trace.ListingKind, values ...trace.Value) {
	r.trace.Listings[kind] = append(r.trace.Listings[kind], values)
}

// listCPUs numbers the clusters by their capacities, or else by their highest clock rates.
func listCPUs(r *reader, p timedPacket) {
	const cpus, processor, frequencies, capacity = 1, 1, 2, 3
	r.trace.Listings[trace.CPUListing], r.trace.Listings[trace.FrequencyListing] = nil, nil
	var capacities, fastest []uint64
	for entry := range each(p.payload, cpus) {
		m, rates := parse(entry), appendInts(nil, entry, frequencies)
		cpu := int64(len(fastest))
		capacities, fastest = append(capacities, m.uint(capacity)), append(fastest, slices.Max(append(rates, 0)))
		values := []trace.Value{trace.TextValue("processor", m.text(processor))}
		if m.has(capacity) {
			values = append(values, trace.Value{Key: "capacity", Number: m.int(capacity)})
		}
		r.list(trace.CPUListing, values...)
		for _, rate := range rates {
			r.list(trace.FrequencyListing, trace.Value{Key: "cpu", Number: cpu}, trace.Value{Key: "ucpu", Number: cpu}, trace.Value{Key: "freq", Number: int64(rate)})
		}
	}
	sizes := make([]uint64, len(fastest))
	if !slices.Contains(capacities, 0) {
		sizes = capacities
	} else if !slices.Contains(fastest, 0) {
		sizes = fastest
	}
	clusters := slices.Compact(slices.Sorted(slices.Values(sizes)))
	for cpu, size := range sizes {
		cluster, _ := slices.BinarySearch(clusters, size)
		r.trace.Listings[trace.CPUListing][cpu] = append(r.trace.Listings[trace.CPUListing][cpu], trace.Value{Key: "cluster_id", Number: int64(cluster)})
	}
}

func listGames(r *reader, p timedPacket) {
	const games, name, uid, currentMode, modes = 1, 1, 2, 3, 4
	const mode, usesANGLE, downscale, fps = 1, 2, 3, 4
	for game := range each(p.payload, games) {
		m := parse(game)
		values := []trace.Value{trace.TextValue("package_name", m.text(name)), {Key: "uid", Number: m.int(uid)}, {Key: "current_mode", Number: m.int(currentMode)}}
		for entry := range each(game, modes) {
			m := parse(entry)
			prefix := nameAt(m.uint(mode), "standard", "perf", "battery") + "_mode_"
			values = append(values, trace.Value{Key: prefix + "supported", Number: 1}, trace.Value{Key: prefix + "use_angle", Number: m.int(usesANGLE)},
				trace.RealValue(prefix+"downscale", float64(m.float(downscale))), trace.RealValue(prefix+"fps", float64(m.float(fps))))
		}
		// Of two values with one key, the first counts.
		r.list(trace.GameListing, append(values, trace.Value{Key: "standard_mode_supported"}, trace.Value{Key: "perf_mode_supported"}, trace.Value{Key: "battery_mode_supported"})...)
	}
}

func listFlags(r *reader, p timedPacket) {
	const flags, permission, origin, storage, valueType = 1, 7, 8, 9, 10
	for entry := range each(p.payload, flags) {
		m := parse(entry)
		enum := func(key string, field uint, names ...string) trace.Value {
			return trace.TextValue(key, cmp.Or(nameAt(m.uint(field), names...), "unspecified"))
		}
		values := []trace.Value{
			{Key: "ts", Number: p.time}, enum("permission", permission, "read-only", "read-write"), enum("value_picked_from", origin, "default", "server", "local"),
			enum("storage_backend", storage, "none", "aconfigd", "device_config"), enum("type", valueType, "boolean", "integer"),
		}
		for i, key := range []string{"flag_namespace", "name", "package", "container", "value", "staged_value"} {
			values = append(values, trace.TextValue(key, m.text(uint(i+1))))
		}
		r.list(trace.FlagListing, values...)
	}
}
