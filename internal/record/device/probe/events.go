package probe

import (
	"context"
	"strings"
)

// AskCategories returns the atrace categories, a line each with its description.
func AskCategories(ctx context.Context, sh Shell) (string, error) {
	output, err := sh.Run(ctx, "atrace --list_categories 2>/dev/null")
	return output.Text, err
}

// AskEvents returns the kernel's ftrace events, a line each as group/event.
func AskEvents(ctx context.Context, sh Shell) (string, error) {
	output, err := sh.Run(ctx, "{ cat /sys/kernel/tracing/available_events || cat /sys/kernel/debug/tracing/available_events; } 2>/dev/null")
	return strings.ReplaceAll(output.Text, ":", "/"), err
}
