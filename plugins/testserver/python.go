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

	"github.com/gofrs/flock"
)

// Python returns an interpreter in the user's cache that has some packages, each as pip takes it.
// The first call needs python3 with venv.
func Python(t testing.TB, packages ...string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	Must(t, err)
	venv := filepath.Join(cache, "tridentctl", fmt.Sprintf("python-%.4x", sha256.Sum256([]byte(strings.Join(packages, " ")))))
	python, installed := filepath.Join(venv, "bin", "python"), filepath.Join(venv, "installed")
	Must(t, os.MkdirAll(filepath.Dir(venv), 0o755))
	lock := flock.New(venv + ".lock")
	Must(t, lock.Lock())
	defer func() { _ = lock.Close() }()
	if exec.Command(python, installed).Run() == nil {
		return python
	}
	for _, args := range [][]string{{"python3", "-m", "venv", "--clear", venv}, append([]string{python, "-m", "pip", "install", "--no-compile"}, packages...)} {
		if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%q: %v\n%s", args, err, output)
		}
	}
	Must(t, os.WriteFile(installed, nil, 0o644)) // an empty program
	return python
}
