package schedule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/headroom-operator/headroom/pipeline/internal/spelling"
)

var sundayLast = regexp.MustCompile(`^(?:([1-6]|mon|tue|wed|thu|fri|sat)-(?:7|sun)|(0)-7|7)$`)

func parseCron(line string) (cron.Schedule, error) {
	fields := strings.Fields(strings.ToLower(line))
	if strings.Contains(line, "=") || len(fields) > 0 && fields[0] == "@every" {
		return nil, fmt.Errorf("is %s: give five fields, and the zone as timeZone", spelling.Quote(line))
	}
	// The library takes a lone comma for no minute at all, and then searches five years of minutes.
	if slices.ContainsFunc(fields, func(field string) bool { return slices.Contains(strings.Split(field, ","), "") }) {
		return nil, fmt.Errorf("is %s: a comma needs a value on each side, and no space", spelling.Quote(line))
	}
	if len(fields) == 5 {
		// Most crons let Sunday end the week, as 7 or by name; the library does not.
		days := strings.Split(fields[4], ",")
		for i, span := range days {
			if match := sundayLast.FindStringSubmatch(span); match != nil && span != "7" {
				days[i] = match[1] + match[2] + "-6,0"
			} else if match != nil {
				days[i] = "0"
			}
		}
		fields[4] = strings.Join(days, ",")
	}
	starts, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf(`is %s: give minute, hour, day, month and weekday, such as "0 8 * * 1-5" (%s)`,
			spelling.Quote(line), spelling.Quote(err.Error()))
	}
	// Any date that exists at all comes within the five years that the library searches.
	if starts.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("is %s, a date that never comes", spelling.Quote(line))
	}
	return starts, nil
}
