package localflink

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Version is Flink's.
const Version = "2.2.0"

const (
	parquetVersion = "1.15.2"
	s3Plugin       = "flink-s3-fs-hadoop"
)

// jars are what the distribution lacks, as Maven names them.
var jars = []string{
	"org.apache.flink:flink-sql-gateway:" + Version,
	"org.apache.flink:flink-sql-connector-kafka:5.0.0-2.2",
	"org.apache.flink:flink-connector-jdbc-core:4.0.0-2.0",
	"org.apache.flink:flink-connector-jdbc-postgres:4.0.0-2.0",
	"org.postgresql:postgresql:42.7.4",
	"org.apache.flink:flink-sql-avro-confluent-registry:" + Version,
	// These are the parts of flink-sql-parquet, and what it needs of Hadoop.
	"org.apache.flink:flink-parquet:" + Version,
	"org.apache.parquet:parquet-column:" + parquetVersion,
	"org.apache.parquet:parquet-common:" + parquetVersion,
	"org.apache.parquet:parquet-encoding:" + parquetVersion,
	"org.apache.parquet:parquet-format-structures:" + parquetVersion,
	"org.apache.parquet:parquet-hadoop:" + parquetVersion,
	"org.apache.parquet:parquet-jackson:" + parquetVersion,
	"com.github.luben:zstd-jni:1.5.6-10",
	"commons-pool:commons-pool:1.6",
	"org.apache.hadoop:hadoop-client-api:3.4.1",
	"org.apache.hadoop:hadoop-client-runtime:3.4.1",
	"commons-logging:commons-logging:1.3.5",
	"org.apache.flink:" + s3Plugin + ":" + Version,
}

// install returns a folder of the user's cache that holds Flink's libraries and the connectors.
func install(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	lib := filepath.Join(cache, "tridentctl", fmt.Sprintf("flink-%s-%.4x", Version, sha256.Sum256([]byte(pom()))))
	if _, err := os.Stat(lib); err == nil {
		return lib, nil
	}
	if err := os.MkdirAll(filepath.Dir(lib), 0o755); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(filepath.Dir(lib), "fetching-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), []byte(pom()), 0o644); err != nil {
		return "", err
	}
	fetched := filepath.Join(work, "conda", "pyflink", "lib")
	for _, words := range [][]string{
		// This is the part of conda-forge's apache-flink that is not Python.
		{"micromamba", "create", "--yes", "--quiet", "--prefix", filepath.Join(work, "conda"), "--override-channels", "--channel", "conda-forge",
			"--no-deps", "apache-flink-libraries=" + Version},
		{"mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=" + fetched},
	} {
		command := exec.CommandContext(ctx, words[0], words[1:]...)
		command.Dir = work
		if output, err := command.CombinedOutput(); err != nil {
			return "", fmt.Errorf("fetching Flink with %s: %w\n%s", words[0], err, output)
		}
	}
	// A plugin must be off the class path, in a folder of its own.
	plugin, jar := filepath.Join(fetched, "plugins", "s3"), s3Plugin+"-"+Version+".jar"
	if err := errors.Join(os.MkdirAll(plugin, 0o755), os.Rename(filepath.Join(fetched, jar), filepath.Join(plugin, jar))); err != nil {
		return "", err
	}
	// Another process may have got there first.
	if err := os.Rename(fetched, lib); err != nil && !os.IsExist(err) {
		return "", err
	}
	return lib, nil
}

func pom() string {
	var dependencies strings.Builder
	for _, jar := range jars {
		parts := strings.Split(jar, ":")
		fmt.Fprintf(&dependencies, "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>"+
			"<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>", parts[0], parts[1], parts[2])
	}
	return "<project><modelVersion>4.0.0</modelVersion><groupId>tridentctl</groupId><artifactId>flink</artifactId><version>1</version>" +
		"<dependencies>" + dependencies.String() + "</dependencies></project>"
}
