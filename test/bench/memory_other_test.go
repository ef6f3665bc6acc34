//go:build !unix

package bench

import "os"

func peakMiB(*os.ProcessState) float64 { return 0 }

func forgetOwnPeak() {}
