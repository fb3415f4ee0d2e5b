package monitor

import "github.com/prometheus/client_golang/prometheus"

// series is one metric that is read from the engine's status.
type series struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
}

func counter(name, help string, labels ...string) series {
	return series{prometheus.NewDesc("tridentctl_"+name+"_total", help, labels, nil), prometheus.CounterValue}
}

func gauge(name, help string, labels ...string) series {
	return series{prometheus.NewDesc("tridentctl_"+name, help, labels, nil), prometheus.GaugeValue}
}

var (
	rowsRead     = counter("rows", "Rows in committed batches.", "spout")
	bytesRead    = counter("input_bytes", "Input in committed batches.", "spout")
	lagBytes     = gauge("lag_bytes", "Input not yet read, if the spout counts it in bytes.", "spout")
	lagRecords   = gauge("lag_records", "Input not yet read, if the spout counts it in records.", "spout")
	watermark    = gauge("watermark_timestamp_seconds", "The event time that the spout has reached.", "spout")
	batches      = counter("batches", "Batches committed.", "group")
	txid         = gauge("txid", "The last txid that is durable.", "group")
	inFlight     = gauge("batches_in_flight", "Batches begun and not yet delivered.", "group")
	waiting      = gauge("waiting_seconds", "How long the group has tried to get a batch through.", "group")
	retries      = counter("retries", "Retries of batches, deliveries and connections.")
	lateRows     = counter("late_rows", "Rows that came after their watermark.")
	badRows      = counter("bad_rows", "Rows that on_error dealt with.", "action")
	stateKeys    = gauge("state_keys", "Keys in a state; an estimate if it is not wholly in memory.", "state")
	stateBytes   = gauge("state_bytes", "About how large a state is when stored.", "state")
	heldStored   = gauge("operator_stored_bytes", "What a window, join, over, dedupe or top has in the store.", "operator")
	heldInMemory = gauge("operator_memory_bytes", "What a window, join, over, dedupe or top holds in memory.", "operator")
	sinkBatches  = gauge("sink_backlog_batches", "Committed batches that a sink has yet to take.", "sink")
	sinkBytes    = gauge("sink_backlog_bytes", "Committed output that a sink has yet to take.", "sink")
)

type statusCollector struct{ monitor *Monitor }

// Describe sends nothing, which makes the collector an unchecked one: there is no engine to ask yet.
func (statusCollector) Describe(chan<- *prometheus.Desc) {}

func (c statusCollector) Collect(out chan<- prometheus.Metric) {
	send := func(s series, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(s.description, s.kind, value, labels...)
	}
	r := c.monitor.read()
	for _, s := range r.Spouts {
		send(rowsRead, float64(s.Rows), s.Name)
		send(bytesRead, float64(s.Bytes), s.Name)
		if s.Backlog != nil {
			send(lagBytes, float64(s.Backlog.Bytes), s.Name)
			send(lagRecords, float64(s.Backlog.Records), s.Name)
		}
		if !s.Watermark.IsZero() {
			send(watermark, float64(s.Watermark.UnixMilli())/1000, s.Name)
		}
	}
	for _, g := range r.Groups {
		send(batches, float64(g.Batches), g.ID)
		send(txid, float64(g.Txid), g.ID)
		send(inFlight, float64(g.InFlight), g.ID)
		send(waiting, r.waited(g).Seconds(), g.ID)
	}
	send(retries, float64(r.Retries))
	send(lateRows, float64(r.Late))
	send(badRows, float64(r.Skipped), "skipped")
	send(badRows, float64(r.DeadLetters), "dead_letter")
	for _, s := range r.States {
		send(stateKeys, float64(s.Keys), s.Name)
		send(stateBytes, float64(s.Bytes), s.Name)
	}
	for _, o := range r.Operators {
		send(heldStored, float64(o.StoredBytes), o.Name)
		send(heldInMemory, float64(o.MemoryBytes), o.Name)
	}
	for _, s := range r.Sinks {
		send(sinkBatches, float64(s.OwedDeliveries), s.Name)
		send(sinkBytes, float64(s.OwedBytes), s.Name)
	}
}
