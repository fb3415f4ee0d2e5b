package state

import (
	"bytes"
	"testing"
)

// watermarkTable is a Watermark with nothing unstored.
type watermarkTable struct {
	NoTimers
	Watermark[struct{}]
}

func TestWatermarkLogsOnlyWhatChanged(t *testing.T) {
	table, replica := &watermarkTable{Watermark: NewWatermark[struct{}]()}, &watermarkTable{Watermark: NewWatermark[struct{}]()}
	flush := func() []byte {
		t.Helper()
		var log Changelog
		table.Flush(&log)
		load(t, replica, log.Parts())
		if got, want := replica.Snapshot()[0], table.Snapshot()[0]; !bytes.Equal(got, want) {
			t.Fatalf("the log gives %x, want %x", got, want)
		}
		return log.Parts()[0]
	}
	table.Partition("quiet", 5)
	table.Partition("busy", 5).Greatest = 7
	table.Partition("finished", 5)
	flush()
	table.At, table.Partitions["busy"].Greatest = 3, 9
	table.Forget("finished")
	if part := flush(); bytes.Contains(part, []byte("quiet")) {
		t.Errorf("an unchanged partition is in %q", part)
	}
	if len(replica.Partitions) != 2 {
		t.Errorf("%d partitions are left", len(replica.Partitions))
	}
}
