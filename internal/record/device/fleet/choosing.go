package fleet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/adb"
)

// AddServer adds the server at an address, unless the selection has it.
func (s *Selection) AddServer(address string) error {
	server, err := adb.ParseServer(address)
	if err != nil {
		return fmt.Errorf("--server: %w", err)
	}
	if !slices.ContainsFunc(s.Servers, func(other *adb.Server) bool { return other.String() == server.String() }) {
		s.Servers = append(s.Servers, server)
	}
	s.NamedServers = true
	return nil
}

// SetAPIRange reads a level, or a range that may have an open end.
func (s *Selection) SetAPIRange(text string) error {
	from, to, isRange := strings.Cut(strings.Replace(text, "+", "-", 1), "-")
	if !isRange {
		to = from
	}
	s.MinAPI, _ = strconv.Atoi(from)
	s.MaxAPI, _ = strconv.Atoi(to)
	isStartValid := from == "" || s.MinAPI > 0
	isEndValid := to == "" || s.MaxAPI >= max(s.MinAPI, 1)
	if from+to == "" || !isStartValid || !isEndValid {
		return fmt.Errorf("--api %q is not a level or a range, such as 34, 31-34, 31+ or -30", text)
	}
	return nil
}

// Settle fills in what the user left out. A filter means every device that passes it.
func (s *Selection) Settle(defaultSerial string) error {
	switch {
	case len(s.Serials) > 0:
	case s.All || s.Filters():
		s.All = true
	case defaultSerial != "":
		s.Serials = []string{defaultSerial}
	}
	if len(s.Servers) > 0 {
		return nil
	}
	server, err := adb.DefaultServer()
	s.Servers = []*adb.Server{server}
	return err
}
