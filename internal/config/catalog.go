package config

import "errors"

// A Catalog says where a server keeps the tools that it does not list.
type Catalog struct {
	// The tool that returns their definitions, as a list or as a search. It must only read.
	List string `yaml:"list" required:"true"`
	// The tool that runs them.
	Run string `yaml:"run" required:"true"`
	// The parameter that takes words to search for, unless it has a usual name such as query.
	Query string `yaml:"query,omitempty"`
	// Arguments for every call of the tool that returns definitions.
	Arguments map[string]any `yaml:"arguments,omitempty"`
	// Pinned tools that you know to be gone, where the search cannot show it.
	Gone []string `yaml:"gone,omitempty,flow"`
}

// Validate refuses a catalogue whose read would run tools.
func (c Catalog) Validate() error {
	if c.List == c.Run {
		return errors.New("catalog needs one tool under list and another under run")
	}
	return nil
}
