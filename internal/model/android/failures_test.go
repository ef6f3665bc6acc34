package android_test

import (
	"testing"

	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/trace"
)

func TestUserBuildsMarkANRsFromAndroid13(t *testing.T) {
	for device, want := range map[trace.Device]bool{
		{SDK: 30, Fingerprint: "a/b/c:11/R/1:userdebug/test-keys"}: false,
		{SDK: 31, Fingerprint: "a/b/c:12/S/1:userdebug/test-keys"}: true,
		{SDK: 32, Fingerprint: "a/b/c:12/S/1:user/release-keys"}:   false,
		{SDK: 32}: false,
		{SDK: 33, Fingerprint: "a/b/c:13/T/1:user/release-keys"}: true,
	} {
		if got := android.MarksANRs(&trace.Trace{Device: device, Setup: trace.Setup{AtraceCategories: []string{"am"}}}); got != want {
			t.Errorf("%+v: %v", device, got)
		}
	}
}
