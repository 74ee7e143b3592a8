package check

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// pageName is the file in a server's folder that shows its baseline to reviewers.
const pageName = "pinned.md"

// A contractPage is a server's page, as it is and as it should be.
type contractPage struct {
	path    string
	exists  bool
	current bool   // the file shows the baseline
	wanted  []byte // what it should hold
}

func readPage(p *server.Project, name string) (contractPage, error) {
	pin, err := loadBaseline(p.Store, name)
	if err != nil {
		return contractPage{}, err
	}
	page := contractPage{
		path:   filepath.Join(p.Store.Dir, name, pageName),
		wanted: report.ContractPage(name, pin.label, pin.snapshot),
	}
	content, err := os.ReadFile(page.path)
	if errors.Is(err, fs.ErrNotExist) {
		return page, nil
	}
	page.exists = true
	page.current = report.IsContractPage(content, name, pin.label, pin.snapshot)
	return page, err
}

// stalePage returns the path of a server's page if there is one and it does not show the baseline.
func stalePage(p *server.Project, name string) (file string, err error) {
	page, err := readPage(p, name)
	if err != nil || !page.exists || page.current {
		return "", err
	}
	return server.Relative(page.path), nil
}

// refreshPage makes a server's page show its baseline. It returns the page's path if that took a write.
func refreshPage(p *server.Project, name string) (file string, err error) {
	lock, err := atomicfile.LockFolder(filepath.Join(p.Store.Dir, name))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	page, err := readPage(p, name)
	if err != nil || page.current {
		return "", err
	}
	return server.Relative(page.path), atomicfile.Write(page.path, page.wanted)
}
