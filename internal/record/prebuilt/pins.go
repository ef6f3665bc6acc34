package prebuilt

// Version is the Perfetto release whose programs are pinned.
const Version = "v57.2"

// defaultMirror is where Perfetto publishes them.
const defaultMirror = "https://commondatastorage.googleapis.com/perfetto-luci-artifacts"

// pin is the one file that is accepted for a tool on a platform.
type pin struct {
	tool     Tool
	platform Platform
	size     int64
	sha256   string
}

// pins are from the manifests of Perfetto's release.
func pins() []pin {
	return []pin{
		{TraceProcessor, "mac-amd64", 13787208, "c0f61397901da47cbe1bb9a0843624f7c2038ac92176ce15e3736ce9aa0afef0"},
		{TraceProcessor, "mac-arm64", 12704456, "98a41b80e9f60da0373d64aff6455681f8c26b7c391ae5736324a5b11e3dacc2"},
		{TraceProcessor, "linux-amd64", 14008280, "55ba613fc6d4f71df81eee2dbfc293020063655c241b3e314bff75345b802684"},
		{TraceProcessor, "linux-arm", 10321532, "0f3221a1fb6dbe584c4bdc4a7541bcf15e6e5c5dde5e4910744dfb8913ee62c5"},
		{TraceProcessor, "linux-arm64", 13297064, "1dcc1d9aaff2eb92e8bc58f1957e4e445600294bd61dbc09345c1018c5ff0868"},
		{TraceProcessor, "windows-amd64", 13617152, "100334b6091596fbc97f872556849a5747bf47a7f7190c485ba8cea8d2409c7b"},
		{Tracebox, "android-arm", 1821896, "d53456f9c857c58e2410eeda3710aac7596059d5c9f509d66f962f41280b7f3a"},
		{Tracebox, "android-arm64", 2816720, "1f3fdf7c23134eb6ef7393ea914b3ea8c0acb74c46230282366b3cb4502b6b7c"},
		{Tracebox, "android-x86", 3116176, "3bbe1fb8d6d51e695914d91ccbe3677b489b2ab171f2ad10a7b0a0ddd95e90ef"},
		{Tracebox, "android-x64", 2880008, "eace8af8734d420d6e8245f968bfb41ed334364d29bc8ac3be15dc1206714239"},
	}
}
