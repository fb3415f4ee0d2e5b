package objecttest

import (
	"errors"
	"path/filepath"
	"strings"

	"tridentctl/executor"
	"tridentctl/plugins/objectstore"
	"tridentctl/plugins/objectstore/objectstoretest"
)

func (j *job) rebuild(yaml string, partial bool) error {
	plan, err := j.plan(yaml)
	j.must(err)
	options := executor.Options{StateDir: filepath.Join(j.dir, "state")}
	_, err = executor.Rebuild(j.t.Context(), plan, options, executor.RebuildOptions{States: []string{"totals"}, Partial: partial})
	return err
}

func rebuild(j *job) {
	yaml := totals("path: s3://lake/rebuild/*.csv, batch_size: 4")
	j.Put("rebuild/a.csv", numbers(1, 10))
	j.Put("rebuild/b.csv", numbers(11, 20))
	j.Put("rebuild/c.csv", numbers(21, 30))
	j.expect(strings.Replace(yaml, "sum(n)", "max(n)", 1), "[[30,30]]")
	j.Put("rebuild/c.csv", numbers(21, 40))
	j.Put("rebuild/d.csv", numbers(41, 50))
	yaml = strings.Replace(yaml, "batch_size", "delimiter: ';', batch_size", 1) // which a run alone would refuse
	j.must(j.rebuild(yaml, false))
	j.expect(yaml, upTo(50))

	j.Put("rebuild/c.csv", numbers(22, 50))
	j.must(j.Client.Delete(j.t.Context(), objectstore.URL{Bucket: objectstoretest.Bucket, Key: "rebuild/d.csv"}))
	err := j.rebuild(yaml, false)
	if !errors.Is(err, executor.ErrInputGone) || !strings.Contains(err.Error(), "c.csv has been overwritten") || !strings.Contains(err.Error(), "d.csv has been deleted") {
		j.t.Fatalf("got %v", err)
	}
	j.must(j.rebuild(yaml, true))
	j.Put("rebuild/c.csv", numbers(21, 40))
	j.expect(yaml, upTo(20))
}
