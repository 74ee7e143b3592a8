package contract

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Label makes a version safe as a file name on every system. A safe version is
// returned as it is, and an empty one becomes "unversioned".
func Label(version string) string {
	const longest = 100
	label := strings.Trim(strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("._+-", r) {
			return r
		}
		return '-'
	}, version), ".-")
	stem, _, _ := strings.Cut(strings.ToUpper(label), ".")
	device := slices.Contains([]string{"CON", "PRN", "AUX", "NUL"}, stem) ||
		len(stem) == 4 && (stem[:3] == "COM" || stem[:3] == "LPT") && stem[3] >= '0' && stem[3] <= '9'
	if device {
		label = "_" + label
	}
	switch {
	case label == "":
		return "unversioned"
	case len(label) > longest:
		sum := sha256.Sum256([]byte(version))
		return fmt.Sprintf("%s-%x", label[:longest-9], sum[:4])
	}
	return label
}

// CheckName returns an error unless name can name a server, and so a folder.
func CheckName(name string) error {
	if Label(name) != name {
		return fmt.Errorf("%q cannot name a server; use letters, digits, '.', '_' and '-', as in %q", name, Label(name))
	}
	return nil
}
