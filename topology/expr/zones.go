package expr

import (
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

// A time is an instant, and its values carry no zone. The zone that In gives it is a
// constant, so the checker follows it from node to node, to whatever reads the clock.

// mixedZones is the zone of a time that comes from times in different zones.
var mixedZones = time.FixedZone("mixed", 0)

func zoneOverloads() []overload {
	const t, s = tuple.Time, tuple.String
	return []overload{
		prepared("timezone", prepareZoneName, s, s),
		prepared(".In", func(ch *checker, n *node) func(*call) { return ch.placeIn(n, 1, sameValues) }, t, t, s),
		prepared(".UTC", func(_ *checker, n *node) func(*call) { n.zone = time.UTC; return sameValues }, t, t),
		prepared("date", prepareDate, t, s, s, s).withOptional(2),
	}
}

func prepareZoneName(ch *checker, n *node) func(*call) {
	if _, ok := ch.zone(n, 0); !ok {
		return nil
	}
	return func(c *call) {
		for i := range c.rows {
			c.copyRow(i, c.args[0], i)
		}
	}
}

func prepareDate(ch *checker, n *node) func(*call) {
	if len(n.args) == 3 && n.args[2].constant() {
		return ch.placeIn(n, 2, prepareVM(ch, n))
	}
	if len(n.args) == 3 {
		n.zone = mixedZones
	}
	return prepareVM(ch, n)
}

// placeIn gives n the zone that its argument k names.
func (c *checker) placeIn(n *node, k int, apply func(*call)) func(*call) {
	zone, ok := c.zone(n, k)
	if !ok {
		return nil
	}
	n.zone = zone.Location()
	return apply
}

// zone returns the zone that argument k names or, if that is left out, the first argument's own.
func (c *checker) zone(n *node, k int) (*timefmt.Zone, bool) {
	name, ok := c.setting(n, k, "zone")
	if k >= len(n.args) {
		location, known := c.clockOf(n)
		name, ok = location.String(), known
	}
	zone, err := timefmt.LoadZone(name)
	if err != nil {
		c.errorf(n.args[k].at, "%v", err)
	}
	return zone, ok && err == nil
}

// clockOf returns the zone in which n reads its first argument.
func (c *checker) clockOf(n *node) (*time.Location, bool) {
	switch zone := n.args[0].zone; zone {
	case nil:
		return time.UTC, true
	case mixedZones:
		c.errorf(n.at, "%s needs one zone, but this time may be in several", n.name).Hint = `put .In(timezone("Europe/Paris")) or .UTC() just before it`
		return time.UTC, false
	default:
		return zone, true
	}
}

// inheritZone gives a time, or a list of them, the zone of those that it is made from.
func (n *node) inheritZone() {
	if n.zone != nil || !holdsTimes(n.typ) {
		return
	}
	sources := n.args
	if n.form == formLet {
		sources = sources[1:]
	}
	found := false
	for _, arg := range sources {
		switch {
		case !holdsTimes(arg.typ) || arg.value != nil && arg.value.IsNil(0):
		case !found:
			n.zone, found = arg.zone, true
		case arg.zone.String() != n.zone.String(): // nil is UTC
			n.zone = mixedZones
		}
	}
}

func holdsTimes(t tuple.Type) bool {
	for t.IsList() {
		t = t.Elem()
	}
	return t == tuple.Time
}
