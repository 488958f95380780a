package trace

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/headroom-operator/headroom/pipeline"
)

// A spreadsheet counts days from 1900, so these are the years 1982 to 2064.
const firstDayNumber, lastDayNumber = 30_000, 60_000

// readRows takes the text from the header on.
func (h header) readRows(text io.Reader) (*Trace, error) {
	var t Trace
	var c clock
	var firstLine, lastLine, skipped int
	var latestEnd int64
	nextLine := h.line
	// encoding/csv takes a hundred times the size of a row of empty fields, and has no limit of its own.
	in := &io.LimitedReader{R: text}
	for r := h.reader(in); ; {
		in.N = maxRowBytes
		fields, err := r.Read()
		if in.N == 0 {
			return nil, fmt.Errorf("line %d: the row is longer than %d MiB, which is the limit: close its quotes, delete empty lines before it, or keep only the columns start and end",
				nextLine, maxRowBytes>>20)
		} else if errors.Is(err, io.EOF) {
			break
		} else if bad := new(csv.ParseError); errors.As(err, &bad) {
			return nil, fmt.Errorf(`line %d: %w: put quotes around the whole field, and write a quote within it as ""`, h.line-1+bad.StartLine, bad.Err)
		} else if err != nil {
			return nil, err
		}
		line, _ := r.FieldPos(0)
		endLine, _ := r.FieldPos(len(fields) - 1)
		line, nextLine = line+h.line-1, endLine+h.line+strings.Count(fields[len(fields)-1], "\n")
		if len(fields) > maxColumns {
			return nil, fmt.Errorf("line %d: the row has more than %d fields, which is the limit: keep only the columns start and end", line, maxColumns)
		}
		// Files that were joined repeat the header.
		if blank(fields) || strings.EqualFold(field(fields, h.start), "start") && strings.EqualFold(field(fields, h.end), "end") {
			if skipped++; skipped > maxRows {
				return nil, fmt.Errorf("line %d: there are more than %d blank rows and headers, which is the limit: delete them", line, maxRows)
			}
			continue
		}
		pod, err := h.readRow(fields, &c)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		if len(t.Pods) == 0 || pod.Start < t.First {
			t.First, firstLine = pod.Start, line
		}
		if len(t.Pods) == 0 || pod.Start > t.Last {
			t.Last, lastLine = pod.Start, line
		}
		if t.Last-t.First > maxDays*24*3600 {
			return nil, fmt.Errorf("line %d starts at %s and line %d at %s, and the limit is %d days from the first start to the last: correct the one that is wrong, or keep fewer weeks",
				firstLine, stamp(t.First), lastLine, stamp(t.Last), maxDays)
		}
		if t.Pods, latestEnd = append(t.Pods, pod), max(latestEnd, pod.End); len(t.Pods) > maxRows {
			return nil, fmt.Errorf("line %d: there are more than %d rows, which is the limit: keep fewer weeks", line, maxRows)
		}
	}
	if len(t.Pods) == 0 {
		return nil, errors.New("there are no rows below the header: add one for each pod, such as 1757064803,1757064983")
	}
	if t.First >= firstDayNumber && latestEnd <= min(t.First+maxDays, lastDayNumber) {
		return nil, fmt.Errorf("line %d: start is about %d, and all times look like a spreadsheet's day numbers: format the columns as yyyy-mm-dd hh:mm:ss", firstLine, t.First)
	}
	t.Notes = c.notes()
	return &t, nil
}

func (h header) readRow(fields []string, c *clock) (pod pipeline.Lifetime, err error) {
	if len(fields) > h.columns && !blank(fields[h.columns:]) {
		return pod, fmt.Errorf("%s has %d fields, and the header has %d: put quotes around a value that has %q in it",
			quote(strings.Join(fields, string(h.separator))), len(fields), h.columns, h.separator)
	}
	start, end := field(fields, h.start), field(fields, h.end)
	if start == "" {
		return pod, errors.New("start is empty: fill it in, or delete the row")
	}
	if pod.Start, err = c.read(start); err != nil {
		return pod, fmt.Errorf("start %s %w", quote(start), err)
	}
	if end == "" {
		return pod, errors.New("end is empty: for a pod that still runs, give the time of the export, or delete the row")
	}
	if pod.End, err = c.read(end); err != nil {
		return pod, fmt.Errorf("end %s %w", quote(end), err)
	}
	if pod.End < pod.Start {
		return pod, fmt.Errorf("end %s is before start %s: give the time at which the pod ended and not its duration, or delete the row", quote(end), quote(start))
	}
	return pod, nil
}

func field(fields []string, i int) string {
	if i >= len(fields) {
		return ""
	}
	return trim(fields[i])
}

// blank passes the Ctrl-Z with which some Windows programs end a file.
func blank(fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSuffix(trim(field), "\x1a") != "" })
}

func stamp(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }
