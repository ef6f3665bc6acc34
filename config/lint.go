package config

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/model/datasource"
)

// lint warns of the slips in a config that need no device to be seen. Perfetto takes most of them
// without a word, and records less than was meant.
func (c *Config) lint() {
	eachMessage(c.trace, func(message proto.Message) {
		c.lintStrings(message)
		for _, field := range notesOf(message).Foreign {
			if field.Kind != pb.TextField_WIRE {
				c.lintForeign(message.ProtoReflect().Descriptor(), field)
			}
		}
	})
	for _, source := range c.trace.GetDataSources() {
		settings := source.GetConfig()
		if meant, ok := datasource.Meant(settings.GetName()); ok {
			c.warn(originOf(settings, "name"), "there is no data source %s, so it records nothing; did you mean %s?", settings.GetName(), meant)
		}
		ftrace := settings.GetFtraceConfig()
		for _, category := range ftrace.GetAtraceCategories() {
			if meant, ok := datasource.MeantCategory(category); ok {
				c.warn(originsIn(notesOf(ftrace)).element("atrace_categories", category), "Android has no atrace category %s; did you mean %s?", category, meant)
			}
		}
	}
}

func isMisspelt(source string) bool {
	_, ok := datasource.Meant(source)
	return ok
}

var shellVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?\w+\}?|%[A-Z_]{2,}%`) })

// lintStrings takes the spaces off the ends of names, and points out a shell's variables.
func (c *Config) lintStrings(message proto.Message) {
	fields, where := message.ProtoReflect(), originsIn(notesOf(message))
	for _, field := range fieldsSet(fields) {
		name := string(field.Name())
		if field.Kind() != protoreflect.StringKind || strings.Contains(name, "regex") {
			continue
		}
		values := valuesOf(fields, field)
		fields.Clear(field)
		for _, value := range values {
			text, trimmed := value.String(), strings.TrimSpace(value.String())
			if trimmed != text {
				c.warn(where.element(name, text), "%s %q is taken as %q: Perfetto would not match it with the spaces", name, text, trimmed)
			}
			// A nested class, as in ignored_types, has a dollar sign too.
			if found := shellVariable().FindString(text); found != "" && name != "ignored_types" {
				c.warn(where.element(name, text), "%s holds the variable %s, which only a shell would expand; write its value, or \"%s\" for the apps of --app",
					name, found, appPlaceholder)
			}
			addValue(fields, field, protoreflect.ValueOfString(trimmed))
		}
	}
}

// lintForeign looks at a field or an enum value that the schema lacks, which may still be one of Perfetto's.
func (c *Config) lintForeign(block protoreflect.MessageDescriptor, field *pb.TextField) {
	if known := block.Fields().ByName(protoreflect.Name(field.Name)); known != nil {
		// The counters are too many to list, and too alike to tell a slip from one that is not listed.
		if meant, ok := suggest.Misspelt(string(field.Value), valueNames(known.Enum())); ok && !known.IsList() {
			c.warn(field, "%s has no value %s; did you mean %s?", field.Name, field.Value, meant)
		}
		return
	}
	if isUnlisted(block, field.Name) {
		return
	}
	if homes := homesOf(field.Name); len(homes) > 0 {
		c.warn(field, "%s is in the wrong block; it belongs %s", field.Name, strings.Join(homes, " or "))
	} else if meant, ok := suggest.Misspelt(field.Name, fieldNames(block)); ok {
		c.warn(field, "there is no field %s here; did you mean %s?", field.Name, meant)
	}
}

// isUnlisted reports a field of Perfetto's that the schema lacks, and that looks like one it has.
// These are all that Perfetto v56 has.
func isUnlisted(block protoreflect.MessageDescriptor, name string) bool {
	return slices.Contains([]string{
		"BufferConfig.name", "DataSourceConfig.prefer_suspend_clock_for_duration", "SysStatsConfig.slab_period_ms",
		"StatsdTracingConfig.push_atom_id", "PerfEventConfig.kernel_frames", "PerfEventConfig.exclude_pid", "PerfEventConfig.exclude_cmdline",
	}, string(block.Name())+"."+name)
}

// homesOf says in which blocks the schema has a field of that name.
func homesOf(name string) []string {
	var homes []string
	var visit func(block protoreflect.MessageDescriptor, place string)
	visit = func(block protoreflect.MessageDescriptor, place string) {
		for i := range block.Fields().Len() {
			field := block.Fields().Get(i)
			if string(field.Name()) == name {
				homes = append(homes, place)
			}
			if field.Message() != nil {
				visit(field.Message(), "in "+string(field.Name()))
			}
		}
	}
	visit((&pb.TraceConfig{}).ProtoReflect().Descriptor(), "at the top level")
	return distinct(homes)
}

func fieldNames(block protoreflect.MessageDescriptor) []string {
	names := make([]string, block.Fields().Len())
	for i := range names {
		names[i] = string(block.Fields().Get(i).Name())
	}
	return names
}

func valueNames(enum protoreflect.EnumDescriptor) []string {
	names := make([]string, enum.Values().Len())
	for i := range names {
		names[i] = string(enum.Values().Get(i).Name())
	}
	return names
}
