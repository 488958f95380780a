package demand

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

const (
	// MaxBytes bounds a stored history.
	MaxBytes = 32 << 10
	// MaxSelector leaves most of that to the hours.
	MaxSelector = 1024
	version     = 1
	// latest is a time that no clock shows.
	latest = 1 << 40
)

// ErrNewer is a history that a later release has written.
var ErrNewer = errors.New("it has a later version")

// stored is a released format: add fields, but never change one.
type stored struct {
	Version     int     `json:"version"`
	At          int64   `json:"at"`
	Level       Level   `json:"level"`
	Refills     []int64 `json:"refills,omitempty"`
	Control     Control `json:"control,omitzero"`
	Selector    string  `json:"selector,omitempty"`
	CountedFrom int64   `json:"countedFrom,omitempty"`
	// Data is Recent and then Hours, as little-endian words, in gzip.
	Data []byte `json:"data"`
}

// Encode returns the history as text of at most MaxBytes. If it would be longer, the oldest days are left out.
func (h *History) Encode() string {
	hours := slices.Clone(h.Hours)
	for i := range hours {
		for _, amount := range [...]*float32{&hours[i].Size, &hours[i].Idle, &hours[i].Cost} {
			*amount = math.Float32frombits((math.Float32bits(*amount) + 0x80) &^ 0xff) // Five digits are enough, and compress well.
		}
	}
	for ; ; hours = hours[24:] {
		// Nothing here can fail: the values have a fixed size and are finite, and the writer is memory.
		var data bytes.Buffer
		w := gzip.NewWriter(&data)
		_, _, _ = binary.Write(w, binary.LittleEndian, h.Recent), binary.Write(w, binary.LittleEndian, hours), w.Close()
		if text, _ := json.Marshal(stored{version, h.At, h.Level, h.Refills, h.Control, h.Selector, h.CountedFrom, data.Bytes()}); len(text) <= MaxBytes {
			return string(text)
		}
	}
}

// Decode reads what Encode has written. A tenant can edit that, so it refuses whatever Encode could not have.
func Decode(text string) (*History, error) {
	// A later version may be larger, and have other fields.
	var head struct{ Version int }
	if json.Unmarshal([]byte(text), &head) == nil && head.Version > version {
		return nil, ErrNewer
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", len(text), MaxBytes)
	}
	var s stored
	if json.Unmarshal([]byte(text), &s) != nil || s.Version != version {
		return nil, errors.New("it is not the JSON that Headroom writes")
	}
	h := &History{At: s.At, Level: s.Level, Refills: s.Refills, Control: s.Control, Selector: s.Selector, CountedFrom: s.CountedFrom}
	if err := h.readData(s.Data); err != nil {
		return nil, fmt.Errorf("its data cannot be read: %w", err)
	}
	if !h.sound() {
		return nil, errors.New("it has a number that is out of range")
	}
	h.reopen()
	return h, nil
}

func (h *History) readData(compressed []byte) error {
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return err
	}
	recent, each := binary.Size(h.Recent), binary.Size(Hour{})
	data, err := io.ReadAll(io.LimitReader(r, int64(recent+KeptHours*each+1)))
	if err != nil {
		return err
	}
	if len(data) < recent+each || (len(data)-recent)%each != 0 {
		return errors.New("it is not a whole number of hours, up to five weeks")
	}
	h.Hours = make([]Hour, (len(data)-recent)/each)
	words := bytes.NewReader(data)
	return errors.Join(binary.Read(words, binary.LittleEndian, &h.Recent), binary.Read(words, binary.LittleEndian, h.Hours))
}

func (h *History) sound() bool {
	amount := func(x float64) bool { return x >= 0 && x <= 1e30 }
	unsound := func(n Needs) bool {
		return n.Most > MaxNeed || !amount(float64(n.Sum)) || (n.Pods == 0) != (n.Most == 0)
	}
	c := h.Control
	return h.At >= int64(len(h.Hours)-1)*HourLength && h.At < latest && min(h.Level.Size, h.Level.Idle) >= 0 && amount(h.Level.Cost) &&
		c.Target >= 0 && c.Target < 1 && c.Size >= 0 && c.Size <= 2*MaxNeed && c.Confirmed >= 0 && c.Confirmed <= h.At && amount(math.Abs(c.Excess)) &&
		len(h.Selector) <= MaxSelector && h.CountedFrom >= 0 && h.CountedFrom <= h.At &&
		len(h.Refills) <= keptRefills && !slices.ContainsFunc(h.Refills, func(s int64) bool { return s < minRefill || s > maxRefill }) &&
		!slices.ContainsFunc(h.Recent[:], unsound) && !slices.ContainsFunc(h.Hours, func(hour Hour) bool {
		return unsound(hour.Needs) || !amount(float64(hour.Size)) || !amount(float64(hour.Idle)) || !amount(float64(hour.Cost))
	})
}
