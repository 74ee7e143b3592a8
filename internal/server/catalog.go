package server

import (
	"cmp"
	"context"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/mcp/catalog"
)

// CatalogOf says where a server keeps its catalogue, or is nil if its entry has none.
func (p *Project) CatalogOf(s *config.Server) *catalog.Source {
	if s.Catalog == nil {
		return nil
	}
	return &catalog.Source{
		List:      s.Catalog.List,
		Run:       s.Catalog.Run,
		Query:     s.Catalog.Query,
		Arguments: s.Catalog.Arguments,
		Gone:      s.Catalog.Gone,
		MaxTools:  cmp.Or(p.Limits.Tools, mcp.DefaultTools),
	}
}

// readCatalog returns the tools behind a server's dispatcher, if its entry has a catalog.
// It looks for each tool of pinned, which may be nil, and of the working tree's pin.
func (p *Project) readCatalog(
	ctx context.Context, s *config.Server, live *Live, pinned *contract.Snapshot,
) ([]contract.Item, error) {
	if s.Catalog == nil {
		return nil, nil
	}
	stored, _, _ := p.Store.Load(s.Name, "") // if it is damaged, the command says so
	var expected []string
	for _, tools := range tool.Index(pinned, stored.Union()) {
		expected = append(expected, jsonv.Keys(tools)...)
	}
	items, err := catalog.Read(*p.CatalogOf(s), live.Snapshot, expected, catalog.CallerOf(ctx, live.Session.CallTool))
	switch {
	case err == nil:
		return items, nil
	case ctx.Err() != nil:
		err = cancellable.Err(ctx)
	}
	return nil, &mcp.Error{Step: mcp.StepList, Message: "reading the catalogue: " + err.Error()}
}
