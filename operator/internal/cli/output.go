package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/headroom-operator/headroom/operator/internal/render"
)

// format is the value of --output; empty is for people.
type format string

func (f *format) addFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(f, "output", "o", "json or yaml, in place of text")
	completeFlag(cmd, "output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *format) String() string { return string(*f) }

func (*format) Type() string { return "format" }

func (f *format) Set(text string) error {
	if *f = format(strings.ToLower(strings.TrimSpace(text))); *f != "" && *f != "json" && *f != "yaml" {
		return errors.New("use json or yaml")
	}
	return nil
}

// text returns value in this format, or else what draw makes of it.
func (f *format) text(out io.Writer, value any, draw func(*render.Page)) (string, error) {
	if *f == "" {
		page := render.NewPage(out)
		draw(page)
		return page.String(), nil
	}
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return "", err
	}
	if *f == "json" {
		return escapeJSON(data, `\u%04x`) + "\n", nil
	}
	// The YAML writer would undo some escapes, so there they become part of the text.
	data, err = yaml.JSONToYAML([]byte(escapeJSON(data, `\\u%04x`)))
	return string(data), err
}

// escapeJSON escapes more than encoding/json does, which lets through controls that terminals obey.
func escapeJSON(data []byte, escape string) string {
	var text strings.Builder
	for _, r := range string(data) {
		if r == '\n' || unicode.IsPrint(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, escape, unit)
		}
	}
	return text.String()
}

func (f *format) print(out io.Writer, value any, draw func(*render.Page)) error {
	text, err := f.text(out, value, draw)
	if err == nil {
		_, err = io.WriteString(out, text)
	}
	return err
}
