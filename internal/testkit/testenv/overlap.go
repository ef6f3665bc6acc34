package testenv

import "flag"

// OverlapWaits lets more parallel tests run at once than there are cores, for a package whose tests
// mostly wait for simulated devices. TestMain calls it. A -parallel on the command line still wins.
func OverlapWaits() {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
}
