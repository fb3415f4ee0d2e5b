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
    svg("text", { x: 0, y: height - 2 }, `${Math.round(span)} s before`),
    svg("text", { x: width, y: height - 2, "text-anchor": "end" }, clockTime(answeredAt)),
    svg("polyline", { class: "series", points: line.join(" ") }),
  );
  update(byId(`${id}-now`), points.length ? [describe(last.value)] : []);
}

/** @param {Snapshot[]} snapshots of one run, oldest first */
function drawCharts(snapshots) {
  /** @param {(spout: Spout) => number | null} figure */
  const series = (figure) => snapshots.map((s) => ({ seconds: s.seconds, value: sum(s.spouts, (spout) => figure(spout) ?? 0) }));
  const [rows, inBytes, inRecords] = [series((s) => s.rows), series((s) => s.lag_bytes), series((s) => s.lag_records)];

  // Files and PostgreSQL measure lag in bytes, and other spouts in records. Each has a chart once it has lag.
  const [hasBytes, hasRecords] = [inBytes, inRecords].map((points) => points.some((point) => point.value > 0));
  const isMeasured = snapshots.some((s) => s.spouts.some((spout) => spout.lag_records !== null));
  byId("lag-bytes-card").hidden = !hasBytes;
  byId("lag-card").hidden = !hasRecords && (hasBytes || !isMeasured);

  const rates = rows.slice(1).map((p, i) => ({ seconds: p.seconds, value: (p.value - rows[i].value) / (p.seconds - rows[i].seconds || 1) }));
  drawChart("throughput", rates, (rate) => `${compact(rate)} rows/s`);
  drawChart("lag-bytes", inBytes, bytes);
  drawChart("lag", inRecords, hasRecords ? (n) => `${compact(n)} records` : whole);
}
