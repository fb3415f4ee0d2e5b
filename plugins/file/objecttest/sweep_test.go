package objecttest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/objectstore/objectstoretest"
)

// With `follow`, an object that seems to be absent is no error.
const lookUpAndCopy = `
on_error: skip
spouts: {in: {type: file, path: ["s3://lake/FOLDER/in/*.csv", "s3://lake/FOLDER/one.csv"], follow: true, batch_size: 2, fields: {n: int}}}
states: {names: {type: table, path: "s3://lake/FOLDER/names.csv", key: [n], fields: {n: int, name: string}}}
sinks: {out: {type: file, path: "s3://lake/FOLDER/out/", format: csv, header: false, partition_by: [odd]}}
streams:
  copy: {from: in, operations: [state_query: names, each: {odd: n % 2}, sink: out]}
  ask: {drpc: totals, operations: [project: [args]]}
`

func TestNoMishapAtAnyRequestLosesOrRepeatsARow(t *testing.T) {
	server := objectstoretest.Start(t, objectstoretest.Mock(t))
	server.Sweep(t, func(t *testing.T, trial *objectstoretest.Trial) {
		j := &job{Server: server, t: t, dir: t.TempDir()}
		for key, content := range map[string][]byte{
			"in/a.csv": numbers(1, 3), "in/b.csv": numbers(4, 4), "in/c.csv": numbers(5, 5), "one.csv": numbers(6, 6),
			"names.csv": []byte("n,name\n1,a\n2,b\n3,c\n4,d\n5,e\n6,f\n"),
		} {
			j.Put(trial.Folder+key, content)
		}
		trial.Disturb(func() error {
			_, err := j.drain(strings.ReplaceAll(lookUpAndCopy, "FOLDER/", trial.Folder))
			return err
		})
		parts := slices.Collect(maps.Values(j.Contents(trial.Folder + "out/odd=")))
		if got := strings.Join(slices.Sorted(strings.FieldsSeq(strings.Join(parts, ""))), " "); got != "1,a 2,b 3,c 4,d 5,e 6,f" {
			t.Errorf("got %s\n%s", got, &j.log)
		}
	})
}
