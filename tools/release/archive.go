package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"path"
	"time"
)

// earliestZipDate is 1980-01-01 in Unix time.
const earliestZipDate = 315532800

// member is a file in an archive.
type member struct {
	name string
	mode fs.FileMode
	data []byte
}

func packTarGz(folder string, members []member, date time.Time) ([]byte, error) {
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressor)
	for _, m := range members {
		if err := w.WriteHeader(&tar.Header{Name: path.Join(folder, m.name), Mode: int64(m.mode), Size: int64(len(m.data)), ModTime: date}); err != nil {
			return nil, err
		}
		if _, err := w.Write(m.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressor.Close())
	return archive.Bytes(), err
}

func packZip(folder string, members []member, date time.Time) ([]byte, error) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, m := range members {
		header := &zip.FileHeader{Name: path.Join(folder, m.name), Method: zip.Deflate, Modified: date}
		header.SetMode(m.mode)
		file, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(m.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}
