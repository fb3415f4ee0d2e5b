package main

import (
	"bytes"
	"fmt"
	"html"
	"os"
)

// The groups of bars.
const (
	peersChart   = "Time over that of the fastest of DuckDB, Polars and ClickHouse"
	nexmarkChart = "Nexmark: time over DuckDB's"
)

// bar is tridentctl's time over a peer's.
type bar struct {
	group, name string
	ratio       float64
}

// drawChart writes the bars as SVG, with a line where the times are equal.
func drawChart(path string, bars []bar) error {
	const width, left, unit, step, longest = 640, 90, 240.0, 17, 2.1
	var body bytes.Buffer
	y, group := 0, ""
	for _, b := range bars {
		if b.group != group {
			y, group = y+2*step, b.group
			fmt.Fprintf(&body, `<text x="10" y="%d" font-weight="bold">%s</text>`+"\n", y-step/2, html.EscapeString(group))
		}
		length, colour := unit*min(b.ratio, longest), "#2a7ab0"
		if b.ratio > 1 {
			colour = "#c9622b"
		}
		fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/>`,
			left-8, y+11, html.EscapeString(b.name), left, y, length, step-4, colour)
		fmt.Fprintf(&body, `<path d="M%.0f %dv%d" stroke="#999"/><text x="%.0f" y="%d">%.2f</text>`+"\n", left+unit, y-2, step, left+length+5, y+11, b.ratio)
		y += step
	}
	return os.WriteFile(path, fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
%s<text x="%.0f" y="%d" text-anchor="middle" fill="#555">equal time; shorter is better</text>
</svg>
`, width, y+2*step, &body, left+unit, y+step), 0o644)
}
