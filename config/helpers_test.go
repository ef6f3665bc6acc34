package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/capture/capture/internal/base/pb"
)

const oneBuffer = "buffers { size_kb: 1024 }\n"

// source returns a data_sources block on one line.
func source(name, settings string) string {
	return fmt.Sprintf("data_sources { config { name: %q %s } }\n", name, settings)
}

func ftrace(settings string) string {
	return source("linux.ftrace", "ftrace_config { "+settings+" }")
}

// users reads a user's config, and builtin one like a built-in preset.
func users(t *testing.T, text string) *Config   { return mustRead(t, "my.pbtx", text) }
func builtin(t *testing.T, text string) *Config { return mustRead(t, "", text) }

func mustRead(t *testing.T, name, text string) *Config {
	t.Helper()
	c, err := Read(name, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func mustMerge(t *testing.T, plan Plan) *Config {
	t.Helper()
	c, err := Merge(plan)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func mustFit(t *testing.T, c *Config, d Device) (*Config, []Omission) {
	t.Helper()
	fitted, omissions, err := c.Fit(d, Session{})
	if err != nil {
		t.Fatal(err)
	}
	return fitted, omissions
}

// sent decodes what a device would get.
func sent(t *testing.T, c *Config) *pb.TraceConfig {
	t.Helper()
	data, isText := c.Encode()
	var trace pb.TraceConfig
	if err := proto.Unmarshal(data, &trace); err != nil || isText {
		t.Fatalf("not a binary config (%v):\n%s", err, data)
	}
	return &trace
}

// expectProto compares a message with text that protobuf's own parser reads.
func expectProto(t *testing.T, got proto.Message, text string) {
	t.Helper()
	want := got.ProtoReflect().Type().New().Interface()
	if err := prototext.Unmarshal([]byte(text), want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// expectLines checks that there is one line for each fragment, holding it.
func expectLines[Line any](t *testing.T, lines []Line, fragments ...string) {
	t.Helper()
	if len(lines) != len(fragments) {
		t.Fatalf("got %d lines, want %q:\n%v", len(lines), fragments, lines)
	}
	for i, fragment := range fragments {
		if line := fmt.Sprint(lines[i]); !strings.Contains(line, fragment) {
			t.Errorf("%q lacks %q", line, fragment)
		}
	}
}

func expectError(t *testing.T, err error, fragment string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), fragment) {
		t.Errorf("the error is %v, want one with %q", err, fragment)
	}
}

func serviceState(t *testing.T, text string) []byte {
	t.Helper()
	var state pb.TracingServiceState
	if err := prototext.Unmarshal([]byte(text), &state); err != nil {
		t.Fatal(err)
	}
	return marshal(&state)
}

func registered(name, details string) string {
	return fmt.Sprintf("data_sources { ds_descriptor { name: %q %s } }\n", name, details)
}
