package recorder

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/capture/capture/internal/record/device/link"
)

// uploader writes a capture's files on the device.
type uploader struct {
	link   *link.Link
	record *record
	// hasRecord says that the record is there already.
	hasRecord bool
}

func (u *uploader) pushRecord(ctx context.Context) error {
	description, err := u.record.encode()
	if err != nil {
		return err
	}
	if !u.hasRecord {
		err = u.push(ctx, description, ".json", 0o644)
		u.hasRecord = err == nil
		return err
	}
	// adbd deletes the target of a push that is cut short, and the record says what must be undone.
	if err := u.push(ctx, description, ".json.new", 0o644); err != nil {
		return err
	}
	_, err = u.link.Run(ctx, "[ -e $B.json.new ] && mv $B.json.new $B.json")
	return err
}

func (u *uploader) push(ctx context.Context, data []byte, extension string, mode fs.FileMode) error {
	err := u.link.Retry(ctx, func(ctx context.Context) (bool, error) {
		return false, u.link.Device.Push(ctx, data, u.record.base()+extension, mode)
	})
	if err != nil && strings.Contains(err.Error(), "No space left") {
		return fmt.Errorf("%w; delete some files (%w)", ErrNoSpace, err)
	}
	return err
}
