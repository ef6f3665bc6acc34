package adb

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Size returns the length of a file on the device.
func (d *Device) Size(ctx context.Context, file string) (int64, error) {
	features, err := d.listFeatures(ctx)
	if err != nil {
		return 0, err
	}
	// The first version of the request counts in 32 bits.
	if slices.Contains(features, "stat_v2") {
		if size, ok := d.statV2(ctx, file); ok {
			return size, nil
		}
	}
	output, err := d.Run(ctx, "stat", "-c", "%s", file)
	if err != nil {
		return 0, err
	}
	size, err := strconv.ParseInt(strings.TrimSpace(output.Text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("cannot tell the size of %s; the device said %.200q", file, output.Text)
	}
	return size, nil
}

// statV2 asks adbd itself, which is quicker than starting a process. The shell explains a failure better.
func (d *Device) statV2(ctx context.Context, file string) (size int64, ok bool) {
	c, err := d.connect(ctx, "sync:")
	if err != nil {
		return 0, false
	}
	defer c.Close()
	defer c.closeWhenDone(ctx)()
	if _, err := c.Write(append(binary.LittleEndian.AppendUint32([]byte("STA2"), uint32(len(file))), file...)); err != nil {
		return 0, false
	}
	var head struct {
		ID    [4]byte
		Errno uint32
	}
	var body struct {
		_    [32]byte
		Size int64
	}
	if binary.Read(c, binary.LittleEndian, &head) != nil || string(head.ID[:]) != "STA2" || head.Errno != 0 {
		return 0, false
	}
	err = binary.Read(c, binary.LittleEndian, &body)
	return body.Size, err == nil
}
