package schedule

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/headroom-operator/headroom/pipeline/internal/spelling"
)

// The limits of a schedule. It nests two levels deep and no more.
const (
	maxBytes   = 16 << 10
	maxWindows = 64
)

var fieldNames = []string{"cron", "duration", "from", "until", "replicas", "timeZone", "lead"}

// Parse reads a YAML or JSON list of windows.
func Parse(text string) (Schedule, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", len(text), maxBytes)
	}
	items, err := decodeList(strings.ReplaceAll(text, "\u00a0", " ")) // Text copied from a web page has such spaces.
	if err != nil {
		return nil, err
	}
	if len(items) > maxWindows {
		return nil, fmt.Errorf("it has %d windows, and the limit is %d", len(items), maxWindows)
	}
	schedule := make(Schedule, len(items))
	for i, item := range items {
		fields, err := readFields(item)
		if err == nil {
			err = schedule[i].read(fields)
		}
		if err != nil {
			return nil, fmt.Errorf("window %d (line %d): %w", i+1, item.Line, err)
		}
		schedule[i].Name = fmt.Sprintf("window %d (%s)", i+1, schedule[i].Name)
	}
	return schedule, nil
}

// decodeList stops at nodes, so aliases are never expanded.
func decodeList(text string) ([]*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("it is not YAML (put quotes around a cron line, and indent with spaces): %w", err)
		}
		if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
			continue
		}
		if root != nil {
			return nil, errors.New("it has several YAML documents: put all windows in one list")
		}
		root = document.Content[0]
	}
	switch {
	case root == nil:
		// It is what a template that failed to render leaves, so it must not cost the buffer its room.
		return nil, errors.New("it is empty: write [] for no windows, or remove it")
	case root.Kind == yaml.SequenceNode:
		return root.Content, nil
	default:
		return []*yaml.Node{root}, nil
	}
}

func readFields(item *yaml.Node) (map[string]string, error) {
	if item.Kind != yaml.MappingNode {
		return nil, errors.New(`write it as {cron: "0 8 * * 1-5", duration: 10h, replicas: 20}, or with from and until`)
	}
	fields := map[string]string{}
	for pair := range slices.Chunk(item.Content, 2) {
		key, value := pair[0].Value, pair[1]
		name, exact := spelling.Nearest(key, fieldNames)
		if value.Alias != nil {
			value = value.Alias
		}
		if _, twice := fields[name]; exact && twice {
			return nil, fmt.Errorf("%s is given twice", name)
		} else if !exact {
			return nil, fmt.Errorf("there is no field %s; did you mean %s?", spelling.Quote(key), name)
		} else if value.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("%s must be a single value", name)
		}
		if fields[name] = strings.TrimSpace(value.Value); value.Tag == "!!null" {
			fields[name] = ""
		}
	}
	return fields, nil
}

func (w *Window) read(fields map[string]string) error {
	var err error
	if w.Replicas, err = strconv.ParseInt(strings.TrimSuffix(fields["replicas"], ".0"), 10, 32); err != nil || w.Replicas < 0 {
		return fmt.Errorf("replicas is %s: give a whole number from 0 to 2147483647", spelling.Quote(fields["replicas"]))
	}
	if w.zone, err = parseZone(fields["timeZone"]); err != nil {
		return fmt.Errorf("timeZone %w", err)
	}
	if lead := fields["lead"]; lead != "" {
		if w.lead, err = ParseDuration(lead); err != nil {
			return fmt.Errorf("lead %w", err)
		}
	}
	recurs, once := fields["cron"]+fields["duration"] != "", fields["from"]+fields["until"] != ""
	if recurs == once {
		return errors.New("give either cron and duration, or from and until")
	}
	if recurs {
		return w.readRecurring(fields["cron"], fields["duration"])
	}
	return w.readOnce(fields["from"], fields["until"])
}

func (w *Window) readRecurring(line, duration string) error {
	var err error
	if w.starts, err = parseCron(line); err != nil {
		return fmt.Errorf("cron %w", err)
	}
	if w.duration, err = ParseDuration(duration); err != nil {
		return fmt.Errorf("duration %w", err)
	}
	if w.duration < time.Second {
		return errors.New("duration must be a second or more")
	}
	w.Name = fmt.Sprintf("%s %s for %s", strings.Join(strings.Fields(line), " "), w.zone, formatDuration(w.duration))
	return nil
}

func (w *Window) readOnce(from, until string) error {
	var err error
	if w.from, err = ParseTime(from, w.zone); err != nil {
		return fmt.Errorf("from %w", err)
	}
	if w.until, err = ParseTime(until, w.zone); err != nil {
		return fmt.Errorf("until %w", err)
	}
	if !w.until.After(w.from) {
		return errors.New("until must be later than from")
	}
	w.Name = FormatTime(w.from) + " to " + FormatTime(w.until)
	return nil
}
