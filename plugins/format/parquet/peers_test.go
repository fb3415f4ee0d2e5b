//go:build integration

package parquet_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/testserver"
)

func TestPyarrowAndDuckDBAgreeWithUs(t *testing.T) {
	python, dir := testserver.Python(t, "pyarrow==27.0.0", "duckdb==2.0.1"), t.TempDir()
	peers := func(command, path string) {
		t.Helper()
		if output, err := exec.Command(python, "testdata/peers.py", command, path, "5000").CombinedOutput(); err != nil {
			t.Fatalf("%s %s: %v\n%s", command, path, err, output)
		}
	}
	peers("write", dir)
	paths, expected := peerFiles(t, dir)
	for _, path := range paths {
		expectRows(t, path, read(newInput(t, peerFields), path, load(t, path), plugins.Limit{}), expected)
	}
	for i, compression := range []string{"zstd", "snappy", "gzip", "none"} {
		path, w := filepath.Join(dir, compression), rewrite(t, paths[0], []string{"", "time_unit: us"}[i%2])
		must(t, os.WriteFile(path, w.file(t, plugins.FileOptions{Compression: compression, BufferBytes: i * 200_000}), 0o644))
		peers("check", path)
	}
}
