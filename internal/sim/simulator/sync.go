package simulator

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

const maxSyncPath = 1024

// serveSync runs adb's file transfer protocol.
func (ph *phone) serveSync(l *link) {
	for {
		id, length, err := l.readSyncHeader()
		if err != nil || id == "QUIT" {
			return
		}
		if length > maxSyncPath {
			l.syncFail(errors.New("path too long"))
			return
		}
		argument, err := l.readBytes(int(length))
		if err != nil || !l.admit("sync:"+id+" "+string(argument)) {
			return
		}
		name := path.Join("/", string(argument))
		switch id {
		case "STAT":
			info, _ := ph.stat(name) // zeros stand for a missing file
			_, err = l.Write(appendStat([]byte("STAT"), info))
		case "STA2", "LST2":
			info, _ := ph.stat(name)
			_, err = l.Write(statV2(id, info))
		case "LIST":
			err = ph.syncList(l, name)
		case "RECV":
			err = ph.syncPull(l, name)
		case "SEND":
			err = ph.syncPush(l, name)
		default:
			err = fmt.Errorf("unknown command %q", id)
		}
		if err != nil {
			l.syncFail(err)
			return
		}
	}
}

func (l *link) readSyncHeader() (id string, value uint32, err error) {
	header, err := l.readBytes(8)
	return string(header[:4]), binary.LittleEndian.Uint32(header[4:]), err
}

// appendSized appends data after its length.
func appendSized(packet, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(packet, uint32(len(data))), data...)
}

func (l *link) syncFail(err error) {
	_, _ = l.Write(appendSized([]byte("FAIL"), []byte(err.Error()))) // the link is closed next
}

func appendStat(packet []byte, info fs.FileInfo) []byte {
	const folder, regular = 0o040000, 0o100000
	var fields [3]uint32
	if info != nil {
		fields = [3]uint32{uint32(info.Mode().Perm()) | regular, uint32(info.Size()), uint32(info.ModTime().Unix())}
		if info.IsDir() {
			fields[0] ^= regular | folder
		}
	}
	packet, _ = binary.Append(packet, binary.LittleEndian, fields) // an array of numbers always encodes
	return packet
}

// statV2 fills in only the error, the mode and the size.
func statV2(id string, info fs.FileInfo) []byte {
	const length, errnoAt, modeAt, sizeAt, noSuchFile = 72, 4, 24, 40, 2
	packet := append([]byte(id), make([]byte, length-len(id))...)
	if info == nil {
		packet[errnoAt] = noSuchFile
		return packet
	}
	copy(packet[modeAt:], appendStat(nil, info)[:4])
	binary.LittleEndian.PutUint64(packet[sizeAt:], uint64(info.Size()))
	return packet
}

func (ph *phone) syncList(l *link, dir string) error {
	var reply []byte
	for _, name := range ph.readDir(dir) {
		info, _ := ph.stat(path.Join(dir, name)) // it may just have been deleted
		reply = appendSized(appendStat(append(reply, "DENT"...), info), []byte(name))
	}
	_, err := l.Write(appendSized(appendStat(append(reply, "DONE"...), nil), nil))
	return err
}

func (ph *phone) syncPull(l *link, name string) error {
	data, err := ph.readFile(adbdDomain, name)
	if err != nil {
		return fmt.Errorf("open failed: %w", err)
	}
	var packet []byte
	for chunk := range slices.Chunk(data, maxPacket) {
		packet = appendSized(append(packet[:0], "DATA"...), chunk)
		if _, err := l.Write(packet); err != nil {
			return err
		}
	}
	_, err = l.Write(appendSized([]byte("DONE"), nil))
	return err
}

// syncPush receives a file. The argument is its path, a comma and its mode.
func (ph *phone) syncPush(l *link, argument string) error {
	comma := strings.LastIndex(argument, ",")
	mode, err := strconv.ParseUint(argument[comma+1:], 0, 32)
	if comma < 0 || err != nil {
		return errors.New("bad mode")
	}
	name := argument[:comma]
	_ = ph.makeFolders(adbdDomain, path.Dir(name)) // creating the file fails too
	file, failure := ph.open(adbdDomain, name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if failure != nil {
		failure = fmt.Errorf("couldn't create file: %w", failure)
	}
	for { // adbd reads to the end before it reports a failure
		id, length, err := l.readSyncHeader()
		if err == nil && id == "DONE" {
			break
		}
		var data []byte
		if err == nil && (id != "DATA" || length > maxPacket) {
			err = errors.New("invalid data message")
		} else if err == nil {
			data, err = l.readBytes(int(length))
		}
		if err == nil && failure == nil {
			_, failure = file.Write(data)
		}
		if err != nil {
			failure = err
			break
		}
	}
	if failure != nil {
		_ = ph.remove(adbdDomain, name, false) // adbd leaves no partial file
		return failure
	}
	owner := fs.FileMode(mode) & 0o700
	_ = ph.chmod(adbdDomain, name, owner|owner>>3|owner>>6) // it was just created
	_, err = l.Write(appendSized([]byte("OKAY"), nil))
	return err
}
