package cmd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

const variablePrefix = "TRIDENTCTL"

func variableFor(setting string) string {
	return variablePrefix + "_" + strings.ToUpper(strings.ReplaceAll(setting, "-", "_"))
}

// applySettings gives each flag that the call leaves out its value from the
// environment, or else from the config file.
func (a *app) applySettings(command *cobra.Command) error {
	flags := command.Flags()
	if flags.Changed("state-dir") && a.stateDir == "" {
		return errors.New("--state-dir is empty")
	}
	settings := viper.New()
	a.configFile = cmp.Or(a.configFile, os.Getenv(variableFor("config")))
	if a.configFile != "" {
		if err := a.readConfig(settings, settingNames(command.Root())); err != nil {
			return fmt.Errorf("%s: %w", a.configFile, err)
		}
	}
	if err := a.gatherAssignments(settings); err != nil {
		return err
	}
	settings.SetEnvPrefix(variablePrefix)
	settings.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	settings.AutomaticEnv()

	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		if isSetting(flag) && flag.Name != "set" && !flag.Changed && settings.IsSet(flag.Name) {
			errs = append(errs, a.applySetting(flag, settings))
		}
	})
	return errors.Join(errs...)
}

// applySetting lets the flag convert the value. Viper's own conversions would read "many" as 0.
func (a *app) applySetting(flag *pflag.Flag, settings *viper.Viper) error {
	source := variableFor(flag.Name)
	if os.Getenv(source) == "" {
		source = a.configFile + ": " + flag.Name
	}
	value := settings.Get(flag.Name)
	if _, isText := value.(string); !isText && flag.Value.Type() == "string" {
		return fmt.Errorf("%s: give text, in quotes", source) // 0123 has already become 83
	}
	text := fmt.Sprint(value)
	err := flag.Value.Set(text)
	if err == nil {
		return nil
	}
	if flag.Value.Type() == "bool" {
		err = errors.New("give true or false")
	}
	return fmt.Errorf("%s: invalid value %q: %w", source, text, err)
}

func (a *app) readConfig(settings *viper.Viper, known []string) error {
	source, err := readSmallFile(a.configFile)
	if err != nil {
		return err
	}
	settings.SetConfigType("yaml")
	if extension := strings.ToLower(filepath.Ext(a.configFile)); extension == ".json" || extension == ".toml" {
		settings.SetConfigType(extension[1:])
	}
	if err := settings.ReadConfig(bytes.NewReader(bytes.TrimPrefix(source, []byte("\ufeff")))); err != nil {
		return err
	}
	for _, key := range slices.Sorted(slices.Values(settings.AllKeys())) {
		key, _, _ = strings.Cut(key, ".")
		name := strings.ReplaceAll(key, "_", "-")
		if !slices.Contains(known, name) {
			return unknownName("setting", key, known)
		}
		if name != key {
			settings.RegisterAlias(key, name)
		}
	}
	return nil
}

// gatherAssignments joins the three sources of --set, so that precedence holds for
// each variable. The file has a list, not a map, since viper lower-cases map keys.
func (a *app) gatherAssignments(file *viper.Viper) error {
	var weaker assignments
	if value := file.Get("set"); value != nil {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			text, isText := item.(string)
			if !isText {
				return fmt.Errorf("%s: set: give a list, as in [DATA=/srv/data, LIMIT=5]", a.configFile)
			}
			weaker = append(weaker, text)
		}
	}
	lines := strings.FieldsFunc(os.Getenv(variableFor("set")), func(r rune) bool { return r == '\n' || r == '\r' })
	a.assignments = slices.Concat(weaker, lines, a.assignments)
	return a.assignments.check()
}

func isSetting(flag *pflag.Flag) bool {
	return flag.Name != "config" && flag.Annotations[cobra.FlagSetByCobraAnnotation] == nil
}

// settingNames lists the settings of a command and all below it, since one config file serves them all.
func settingNames(command *cobra.Command) []string {
	var names []string
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if isSetting(flag) {
			names = append(names, flag.Name)
		}
	})
	for _, child := range command.Commands() {
		names = append(names, settingNames(child)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
