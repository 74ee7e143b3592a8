package scaffold

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/clients"
)

// planConfig says what a new config holds: the project's own servers, and those of clients' files.
func planConfig(o Options, project *ownProject) (*config.Plan, error) {
	paths := o.From
	var passedOver []string
	if len(paths) == 0 {
		paths, passedOver = project.clientFiles()
	}
	plan, err := readClients(o, paths)
	if err != nil {
		return nil, err
	}
	plan.Notes = slices.Concat(passedOver, plan.Notes)
	for _, s := range plan.Servers {
		if len(o.From) == 0 && s.Skip == "" && project.isReleasedAs(s) {
			s.Skip = "it is a release of this repository's own server"
		}
	}
	imported := plan.Servers
	plan.Servers = nil
	for _, own := range project.servers {
		own.addTo(plan, imported)
	}
	plan.Servers = append(plan.Servers, imported...)
	return plan, nil
}

// clientFiles returns the usual clients' files, and a note for each that only ships the project's own server.
func (project *ownProject) clientFiles() (paths, notes []string) {
	for _, file := range clients.Find(".") {
		if project.isShippedBy(file) {
			notes = append(notes, filepath.ToSlash(file)+" was not imported: it describes this repository's own server.")
		} else {
			paths = append(paths, file)
		}
	}
	return paths, notes
}

// distributionManifests are the files in which a plugin, an extension or a bundle says what it installs.
var distributionManifests = []string{"plugin.json", "gemini-extension.json", "manifest.json"}

// isShippedBy reports whether all that a client's file lists is the project's own server, as its users get it.
func (project *ownProject) isShippedBy(file string) bool {
	plan, err := config.NewPlan([]string{file}, nil)
	if err != nil || len(plan.Servers) == 0 {
		return false
	}
	isDistribution := slices.Contains(distributionManifests, filepath.Base(file)) &&
		slices.ContainsFunc(project.servers, (*ownServer).canStart)
	isAnother := func(s *config.Server) bool {
		return !project.isReleasedAs(s) && (!isDistribution || s.Vendor && len(plan.Servers) > 1)
	}
	return !slices.ContainsFunc(plan.Servers, isAnother)
}

// isReleasedAs reports whether a client's server is a published package, image or address of one of the project's.
func (project *ownProject) isReleasedAs(s *config.Server) bool {
	launched := s.Launch().Package
	isPackageOf := func(own *ownServer) bool {
		return launched.Name != "" && own.canStart() && own.manifest.Defines(launched)
	}
	return slices.ContainsFunc(project.servers, isPackageOf) ||
		slices.ContainsFunc(project.listings, func(l *listing) bool { return l.describes(s) })
}

// readClients imports the files that can be committed. The servers of any other are copied, since CI will not have it.
func readClients(o Options, paths []string) (*config.Plan, error) {
	var toImport, toCopy []string
	for _, path := range paths {
		if o.IsCommittable != nil && o.IsCommittable(path) {
			toImport = append(toImport, fromHere(path))
		} else {
			toCopy = append(toCopy, path)
		}
	}
	plan, err := config.NewPlan(toImport, toCopy)
	if err != nil {
		return nil, err
	}
	for _, path := range toCopy {
		const why = " is not in the repository, so its servers were copied; later changes to it will not be seen."
		plan.Notes = append(plan.Notes, path+why)
	}
	return plan, nil
}

// fromHere returns the way from the working directory to a path.
func fromHere(path string) string {
	here, _ := os.Getwd()
	path, _ = filepath.Abs(path)
	relative, _ := filepath.Rel(here, path)
	return relative
}

// addTo adds the server's entry to a plan, unless one of the clients' servers starts the same code.
func (own *ownServer) addTo(plan *config.Plan, imported []*config.Server) {
	if i := slices.IndexFunc(imported, own.isStartedBy); i >= 0 {
		imported[i].VersionFrom = own.entry.VersionFrom
		imported[i].Package = own.entry.Package
		plan.Reasons[imported[i].Name] = own.evidence()
		own.entry = imported[i]
		return
	}
	stem := own.entry.Name
	isNamesake := func(s *config.Server) bool { return strings.EqualFold(s.Name, own.entry.Name) }
	if slices.ContainsFunc(imported, isNamesake) {
		own.entry.Name += "-dev"
	}
	for next := 2; slices.ContainsFunc(slices.Concat(plan.Servers, imported), isNamesake); next++ {
		own.entry.Name = fmt.Sprintf("%s-%d", stem, next)
	}
	if !own.canStart() {
		const format = "Nothing says how to start %s (%s). Add it with: mcpdrift pin %[1]s -- COMMAND"
		own.mends = append(own.mends, fmt.Sprintf(format, own.entry.Name, own.evidence()))
		return
	}
	if own.listing == nil {
		const note = "Your own code is taken to serve on stdio. " +
			"If it serves HTTP, add its url to the entry, or its flag for stdio."
		plan.Notes = appendNew(plan.Notes, note)
	}
	plan.Servers = append(plan.Servers, own.entry)
	plan.Reasons[own.entry.Name] = own.evidence()
}

// isStartedBy reports whether a client's server has this one's name, or names the file that makes or starts it.
func (own *ownServer) isStartedBy(s *config.Server) bool {
	if s.Command == "" || s.Vendor || s.Skip != "" {
		return false
	}
	isOurFile := func(arg string) bool {
		file := path.Join(s.Cwd, arg)
		isSame := func(ours string) bool { return path.Ext(ours) != "" && own.file(ours) == file }
		return slices.ContainsFunc(slices.Concat(own.sources, own.entry.Args), isSame)
	}
	isSameLine := s.Command == own.entry.Command && slices.Equal(s.Args, own.entry.Args) && s.Cwd == own.entry.Cwd
	return s.Name == own.entry.Name || isSameLine || slices.ContainsFunc(s.Args, isOurFile)
}
