// The heading, the headline figures and the environment; then everything is shown.

const MOST_FAULTS = 5;
const MOST_PASSES = 8;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;
const contextText = (context) => (context === 'layer' ? 'in a layer' : 'back to back');

function showHeading() {
  const { device, time, host, cublas_version: cublas } = report.environment;
  document.title = `gemmprof: ${device}`;
  byId('device').textContent = device;
  const fixedSizes = ['m', 'n', 'k']
    .map((size) => [size, distinct(problems.map((problem) => problem[size]))])
    .filter(([, values]) => values.length === 1);
  const parts = [
    !hasKinds && problems[0]?.kind,
    assignments(fixedSizes),
    cublas && `cuBLAS ${cublas}`,
    timed.length > 0 && `timed ${contextText(report.settings.context)}`,
    host,
    time,
  ];
  byId('subtitle').textContent = parts.filter(Boolean).join(' · ');
  const caveats = distinct(rows.map((row) => row.caveat)).filter(Boolean);
  byId('caveats').textContent = caveats.join(' · ');
  const tags = Object.entries(report.tags).map(([name, text]) =>
    element('span', 'tag', `${name}: ${text}`),
  );
  byId('tags').append(...tags);
}

function addFigure(title, value, note, tone) {
  const [above, below] = [title, note].map((text) => element('div', 'faint', text));
  byId('figures').append(element('div', 'figure', above, element('strong', tone, value), below));
}

/** Weighted by calls. Forward passes of different lengths do not add up, so each has its own. */
function showSavings() {
  const { summary } = report;
  if (!summary?.baseline) return;
  for (const pass of (summary.by_tokens ?? [summary]).slice(0, MOST_PASSES)) {
    if (pass.calls === 0) continue;
    const { baseline_us: before, best_us: after } = pass;
    const where = pass.tokens ? ` at tokens=${pass.tokens}` : '';
    const saved = `${(100 * (1 - after / before)).toFixed(1)}%`;
    const times = `${figure(before)} to ${figure(after)} µs in ${counted(pass.calls, 'call')}`;
    const title = `Saved over ${summary.baseline}${where}, ${contextText(summary.context)}`;
    addFigure(title, saved, times, after < before ? 'good' : '');
  }
}

function showFigures() {
  const expected = report.settings.shard?.sweep_problems ?? 0;
  const extent = problems.length < expected ? ` of ${expected}` : '';
  const dispositions = groupBy(rows, (row) => row.disposition.replace('_', ' '));
  const counts = [...dispositions].map(([name, some]) => `${some.length} ${name}`).join(', ');
  addFigure('Problems', `${problems.length}${extent}`, `${counted(rows.length, 'row')}: ${counts}`);
  if (timed.length === 0) return;
  const bests = timed.map((problem) => problem.ranked[0]);
  const peak = bests.reduce((one, other) => (other.tflops > one.tflops ? other : one));
  const place = `${peak.provider} at ${titleOf(peak.problem)}`;
  addFigure('Highest throughput', `${figure(rateOf(peak))} ${rateUnit}`, place);
  if (compared.length === 0) return;
  const speedups = compared.map((problem) => speedupOf(problem.ours));
  const ratios = speedups.map(({ ratio }) => ratio);
  const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
  const addMean = addFigure.bind(null, `Speed-up over ${baseline}`, `${mean.toFixed(3)}×`);
  if (speedups.length === 1) {
    const [{ low, high, tone }] = speedups;
    addMean(`95% interval ${low.toFixed(3)} to ${high.toFixed(3)}`, tone);
    return;
  }
  const range = `from ${least(ratios).toFixed(2)} to ${most(ratios).toFixed(2)}`;
  addMean(`geometric mean, ${range}`, mean < 1 ? 'bad' : 'good');
  const count = (wanted) => speedups.filter(({ tone }) => tone === wanted).length;
  const others = `${count('faint')} tied, ${count('bad')} slower`;
  addFigure(`Faster than ${baseline}`, `${count('good')} of ${speedups.length}`, others);
}

/** Shows the first few faults in a section, which stays hidden if there are none. */
function listFaults(id, faults, partsOf, rest) {
  const items = faults.slice(0, MOST_FAULTS).map((one) => element('li', '', ...partsOf(one)));
  if (faults.length > MOST_FAULTS)
    items.push(element('li', 'faint', `and ${faults.length - MOST_FAULTS} ${rest}`));
  document.querySelector(`#${id} ul`).append(...items);
  byId(id).hidden = faults.length === 0;
}

function showFaults() {
  const wrongParts = (row) => [
    element('span', 'bad', row.disposition),
    ` at ${titleOf(row.problem)}, ${row.name}: ${row.reason ?? ''}`,
  ];
  listFaults('faults', rows.filter(isWrong), wrongParts, 'more in the table');
  const slow = problems.filter((problem) => problem.shortfall);
  listFaults('shortfalls', slow, (one) => [`${titleOf(one)}: ${one.shortfall}`], 'more');
  document.querySelector('#shortfalls h2').textContent =
    `--min-speedup=${report.settings.min_speedup} is not met by ${slow.length} of ${counted(problems.length, 'problem')}`;
}

function showNotices() {
  const items = (report.notices ?? []).map((notice) => element('li', '', notice));
  document.querySelector('#notices ul').append(...items);
  byId('notices').hidden = items.length === 0;
}

showHeading();
showSavings();
showFigures();
showFaults();
showNotices();
showTable();
byId('environment').append(definitionList(report.environment));
byId('settings').append(definitionList(report.settings));
if (timed.length > 0) {
  showSpeedup();
  showThroughput();
  showRoofline();
} else {
  for (const id of ['throughput', 'roofline', 'speedup']) byId(id).hidden = true;
}
