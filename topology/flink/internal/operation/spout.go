package operation

import (
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/sql"
)

func (o *operation) read(spout *topology.Spout) relation.Relation {
	origin := o.origins.Spouts[spout.Name]
	def, schema := origin.Value, o.node.Schema
	in, several := o.sources.ReadSpout(spout, def, schema)
	if in == nil {
		return relation.Refused(schema)
	}
	out := relation.Relation{}
	for _, f := range schema {
		relation.CheckName(origin.Key, f.Name)
		out.Columns = append(out.Columns, relation.Column{SQL: sql.Name(f.Name), Type: f.Type})
	}
	if w := spout.Watermark; w != nil {
		if in.SkipsBad && o.needsTime(o.node, w.Timeline) {
			in.Reject(in.Values[w.Field]+" IS NULL", "'the event time is nil'")
		}
		delay := w.Delay
		if o.leadsTo(isSession) {
			delay += sessionSlack
		}
		in.AddWatermark(w, def.Get("watermark"), delay, several)
		out.Columns[w.Field].EventTime = true
	}
	var items []string
	for i, c := range out.Columns {
		items, out.Columns[i].Inlined = append(items, sql.As(in.Values[i], c.SQL)), sql.Size(in.Values[i])
	}
	if o.stopped[o.node] {
		out.Clock = sql.Name(relation.ClockName)
		in.AddStoppedClock(out.Clock, stoppedClock)
		items = append(items, out.Clock)
	} else if spout.Watermark == nil && def.Get("type").Text() == "file" && (o.reaches(o.node, o.looksUpInFile) || o.leadsTo(assignsWatermark)) {
		out.Clock = sql.Name(relation.ClockName)
		in.AddClock(out.Clock, sql.CurrentTime, out.Clock)
		items = append(items, out.Clock)
	}
	about := "spout " + spout.Name
	records := in.CreateRecords(o.Script, spout.Name+"_records", about)
	if letters := in.BadRecords(records); letters != "" && o.onError.DeadLetters != nil {
		o.letters = append(o.letters, letters)
	}
	out.View = in.CreateTuples(o.Script, spout.Name, about, records, items)
	return out
}
