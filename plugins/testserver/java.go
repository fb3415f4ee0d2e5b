//go:build integration

package testserver

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Jars returns a folder of the user's cache that holds some Maven artifacts and all that they
// need. Each is group:artifact:version, and perhaps :classifier. The first call needs mvn.
func Jars(t testing.TB, name string, artifacts ...string) string {
	t.Helper()
	pom := "<project><modelVersion>4.0.0</modelVersion><groupId>tridentctl</groupId><artifactId>tests</artifactId><version>1</version><dependencies>"
	for _, artifact := range artifacts {
		parts := strings.Split(artifact+":", ":")
		pom += fmt.Sprintf("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version><classifier>%s</classifier></dependency>",
			parts[0], parts[1], parts[2], parts[3])
	}
	pom += "</dependencies></project>"

	cache, err := os.UserCacheDir()
	Must(t, err)
	jars := filepath.Join(cache, "tridentctl", fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(pom))))
	if _, err := os.Stat(jars); err == nil {
		return jars
	}
	Must(t, os.MkdirAll(filepath.Dir(jars), 0o755))
	project, err := os.MkdirTemp(filepath.Dir(jars), "fetching-")
	Must(t, err)
	defer func() { _ = os.RemoveAll(project) }()
	Must(t, os.WriteFile(filepath.Join(project, "pom.xml"), []byte(pom), 0o644))
	fetch := exec.Command("mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=jars")
	fetch.Dir = project
	if output, err := fetch.CombinedOutput(); err != nil {
		t.Fatalf("fetching %s with Maven: %v\n%s", name, err, output)
	}
	// Another package's tests may have got there first.
	if err := os.Rename(filepath.Join(project, "jars"), jars); !os.IsExist(err) {
		Must(t, err)
	}
	return jars
}

// StartJava runs java, 17 or later, in a folder and with the libraries that Jars returned.
func StartJava(t testing.TB, folder, jars string, args ...string) *Process {
	t.Helper()
	// The quick compiler and the simple collector suit a short life on few cores.
	options := []string{"-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", filepath.Join(jars, "*")}
	command := exec.Command("java", append(options, args...)...)
	command.Dir = folder
	return Start(t, command)
}
