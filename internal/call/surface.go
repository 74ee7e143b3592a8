package call

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
)

// BlockKey is the key of the block that says what may be called, in mcpdrift.yaml and in api-surface.yaml.
const BlockKey = "smoke_test"

// ReadSurface returns the smoke_test block of an api-surface.yaml, merged with the
// server's own, which may be nil. Other tools write that file too, so keys may be in
// any case style, and those that are not ours are no error: they come back as ignored.
func ReadSurface(path string, own *config.Smoke) (block *config.Smoke, ignored []string, err error) {
	doc, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("%s does not exist; check --surface", path)
	}
	if err != nil {
		return nil, nil, err
	}
	block, ignored, err = decodeBlock(doc)
	if err != nil {
		return nil, nil, err
	}
	if own != nil {
		merge(block, own)
	}
	return block, ignored, nil
}

func decodeBlock(doc *yamlfile.Doc) (block *config.Smoke, ignored []string, err error) {
	var top, members map[string]any
	if err := doc.Decode(&top); err != nil {
		return nil, nil, err
	}
	blockKey := text.KeyAsSpelt(top, BlockKey)
	if !doc.Has(blockKey) {
		// To go on without the block would drop its never_automated in silence.
		return nil, nil, doc.Errorf(nil, "has no %s block at its top level; add one, even if empty", BlockKey)
	}
	if err := doc.Decode(&members, blockKey); err != nil {
		return nil, nil, err
	}
	block = &config.Smoke{}
	fields := fieldsByKey(block)
	speltAs := map[string]string{}
	for _, key := range jsonv.Keys(members) {
		ours := text.KeyAsSpelt(fields, key)
		if fields[ours] == nil {
			ignored = append(ignored, text.Clip(key, 40))
			continue
		}
		if earlier := speltAs[ours]; earlier != "" {
			return nil, nil, doc.Errorf([]string{blockKey, key}, "%s and %s are one key; keep one", earlier, key)
		}
		speltAs[ours] = key
		if err := doc.Decode(fields[ours], blockKey, key); err != nil {
			return nil, nil, err
		}
	}
	return block, ignored, nil
}

// fieldsByKey returns a pointer to each field of a block.
func fieldsByKey(b *config.Smoke) map[string]any {
	return map[string]any{
		"safe_actions":          &b.SafeActions,
		"requires_confirmation": &b.RequiresConfirmation,
		"never_automated":       &b.NeverAutomated,
		"fixture_prefix":        &b.FixturePrefix,
		"arguments":             &b.Arguments,
		"cases":                 &b.Cases,
		"scenarios":             &b.Scenarios,
		"token_budget":          &b.TokenBudget,
		"call_timeout":          &b.CallTimeout,
		"last_run":              &b.LastRun,
		"last_result":           &b.LastResult,
		"exercised":             &b.Exercised,
		"known_discrepancies":   &b.KnownDiscrepancies,
		"scopes_observed":       &b.ScopesObserved,
	}
}

// merge adds the config's block to the file's. Lists are joined, and of two settings the file's wins.
func merge(file, own *config.Smoke) {
	if own.SafeActions != nil {
		// An empty safe_actions must not become nil, which would make the read-only hints count.
		file.SafeActions = append(append(config.Actions{}, file.SafeActions...), own.SafeActions...)
	}
	file.RequiresConfirmation = append(file.RequiresConfirmation, own.RequiresConfirmation...)
	file.NeverAutomated = append(file.NeverAutomated, own.NeverAutomated...)
	arguments := map[string]any{}
	maps.Copy(arguments, own.Arguments)
	maps.Copy(arguments, file.Arguments)
	file.Arguments = arguments
	file.Cases = slices.Concat(own.Cases, file.Cases)
	file.Scenarios = slices.Concat(own.Scenarios, file.Scenarios)
	file.FixturePrefix = cmp.Or(file.FixturePrefix, own.FixturePrefix)
	file.TokenBudget = cmp.Or(file.TokenBudget, own.TokenBudget)
	file.CallTimeout = cmp.Or(file.CallTimeout, own.CallTimeout)
}
