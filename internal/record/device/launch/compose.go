package launch

import (
	"context"
	"fmt"
	"strings"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/link"
)

// Broadcast sends an action to one of an app's receivers, and returns its result and all that am said.
// The result is 0 if the app lacks that receiver.
func Broadcast(ctx context.Context, shell *link.Link, app, receiver, action, then string) (result int, said string, err error) {
	output, err := shell.RunFor(ctx, startTimeout, "am broadcast -a "+action+" "+adb.Quote(app+"/"+receiver)+then)
	_, answer, _ := strings.Cut(output.Text, "Broadcast completed: result=")
	_, _ = fmt.Sscanf(answer, "%d", &result)
	return result, answer, err
}

// Composition switches on the tracing of an app's composables, by androidx.tracing.perfetto's handshake.
type Composition struct {
	Shell   *link.Link
	Package string
	// isArmed says that the app's next start will trace.
	isArmed bool
}

func (c *Composition) send(ctx context.Context, action, then string) (int, string, error) {
	return Broadcast(ctx, c.Shell, c.Package, "androidx.tracing.perfetto.TracingReceiver", "androidx.tracing.perfetto.action."+action, then)
}

// The receiver's answers.
const success, alreadyOn, noBinary, otherVersion = 1, 2, 11, 12

// arm has the app's next process trace. Only a process that does not trace yet can arrange that, and it
// must then go again.
func (c *Composition) arm(ctx context.Context) (result int, said string, err error) {
	forceStop := "am force-stop " + adb.Quote(c.Package)
	if _, err := c.Shell.RunFor(ctx, startTimeout, forceStop); err != nil {
		return 0, "", err
	}
	// If the app was left armed, the first broadcast's own process spends that.
	for range 2 {
		result, said, err = c.send(ctx, "ENABLE_TRACING_COLD_START --es persistent false", "; "+forceStop)
		if result != alreadyOn {
			break
		}
	}
	c.isArmed = c.isArmed || result != 0
	return result, said, err
}

// Enable switches it on in the running app or, for a cold launch, in its next process. It returns why
// the app cannot, or "".
func (c *Composition) Enable(ctx context.Context, isCold bool) (why string, err error) {
	send := func(ctx context.Context) (int, string, error) { return c.send(ctx, "ENABLE_TRACING", "") }
	if isCold {
		send = c.arm
	}
	result, said, err := send(ctx)
	_, version, _ := strings.Cut(said, `"requiredVersion":"`)
	version, _, _ = strings.Cut(version, `"`)
	switch result {
	case success:
		return "", err
	case alreadyOn:
		if isCold {
			return "the app's new process was tracing already, so it did not arm the launch", err
		}
		return "", err
	case 0:
		return "add the dependency androidx.compose.runtime:runtime-tracing to the app", err
	case noBinary, otherVersion:
		return "add the dependency androidx.tracing:tracing-perfetto-binary" + strings.TrimSuffix(":"+version, ":") + " to the build that you measure", err
	}
	return fmt.Sprintf("the app answered: %.300s", strings.TrimSpace(said)), err
}

// Disable keeps a later start from tracing. A running process writes nothing once no capture asks for it.
func (c *Composition) Disable(ctx context.Context) (err error) {
	if c.isArmed {
		_, _, err = c.send(ctx, "DISABLE_TRACING_COLD_START", "")
	}
	return err
}
