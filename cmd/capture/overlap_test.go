package main

import (
	"testing"

	"github.com/capture/capture/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testenv.OverlapWaits()
	m.Run()
}
