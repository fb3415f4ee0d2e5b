const chartSeconds = 120;

/**
 * @param {string} id
 * @param {{seconds: number, value: number}[]} points oldest first
 * @param {(value: number) => string} describe
 */
function drawChart(id, points, describe) {
  const chart = byId(id);
  const { width, height } = chart.getBoundingClientRect();
  const [top, bottom] = [16, height - 16];
  const last = points.at(-1) ?? { seconds: 0, value: 0 };
  const most = Math.max(1, ...points.map((point) => point.value));
  const step = 10 ** Math.floor(Math.log10(most));
  const ceiling = Math.ceil(most / step) * step;
  const span = Math.max(10, Math.min(chartSeconds, last.seconds - (points[0] ?? last).seconds));
  const line = points.map((p) => `${width * (1 - (last.seconds - p.seconds) / span)},${bottom - ((bottom - top) * p.value) / ceiling}`);
  chart.replaceChildren(
    svg("path", { class: "axis", d: `M0,${top} H${width} M0,${bottom} H${width}` }),
    svg("text", { x: 0, y: top - 5 }, describe(ceiling)),
    svg("text", { x: 0, y: height - 2 }, `${Math.round(span)} s ago`),
    svg("text", { x: width, y: height - 2, "text-anchor": "end" }, "now"),
    svg("polyline", { class: "series", points: line.join(" ") }),
  );
  byId(`${id}-now`).textContent = points.length ? describe(last.value) : "";
}

/** @param {Snapshot[]} snapshots */
function drawCharts(snapshots) {
  const rows = snapshots.map((s) => sum(s.spouts, (spout) => spout.rows));
  const rates = snapshots.slice(1).map((s, i) => ({ seconds: s.seconds, value: Math.max(0, rows[i + 1] - rows[i]) / (s.seconds - snapshots[i].seconds || 1) }));
  drawChart("throughput", rates, (rate) => `${compact(rate)} rows/s`);

  // Files measure lag in bytes, and other spouts in records. The table has both.
  const inRecords = snapshots.some((s) => s.spouts.some((spout) => spout.lag_records));
  const lags = snapshots.map((s) => ({ seconds: s.seconds, value: sum(s.spouts, (spout) => (inRecords ? spout.lag_records : spout.lag_bytes) ?? 0) }));
  drawChart("lag", lags, inRecords ? (n) => `${compact(n)} records` : bytes);
}
