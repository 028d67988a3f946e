// The table. It makes only a page of rows at a time, which is what keeps a long report quick.

const PAGE_ROWS = 100;

/** For each problem its fastest row, or else the first, and every row that is wrong. */
const winners = problems.flatMap((problem) =>
  problem.rows.filter((row) => row === (problem.ranked[0] ?? problem.rows[0]) || isWrong(row)),
);

function speedupText(row) {
  const { ratio, low, high, tone } = speedupOf(row);
  const interval = tone === 'faint' ? 'tie' : `±${((high - low) / 2).toFixed(3)}`;
  return element('span', tone, ratio.toFixed(3), ' ', element('small', 'faint', interval));
}

function kernelText({ name, plan, caveat, advice }) {
  const notes = [caveat, plan, advice].filter(Boolean).map((text) => element('p', 'plan', text));
  return element('div', '', name, ...notes);
}

const numberColumn = (title, of, show) => ({ title, of, show, className: 'number' });
const figureColumn = (title, of) => numberColumn(title, of, (row) => figure(of(row)));
const unlessOne = (count) => (count === 1 ? undefined : count);

/** Where the baseline wins, the speed-up that matters is that of the best kernel that lost. */
const contender = (row) =>
  row === row.problem.ranked[0] && isBaseline(row) ? row.problem.ours : row;

const COLUMNS = [
  ...['m', 'n', 'k'].map((size) => numberColumn(size, (row) => row.problem[size])),
  numberColumn('batch', (row) => unlessOne(row.problem.batch_count)),
  numberColumn('calls', (row) => unlessOne(row.problem.calls)),
  { title: 'types', of: (row) => row.problem.kind, className: 'labels' },
  {
    title: 'labels',
    of: (row) => assignments(Object.entries(row.problem.labels)),
    className: 'labels',
  },
  {
    title: `ours vs ${baseline}`,
    of: (row) => speedupOf(contender(row))?.ratio,
    show: (row) => speedupText(contender(row)),
  },
  { title: 'kernel and plan', of: (row) => row.name, show: kernelText, className: 'code' },
  figureColumn('µs', (row) => row.runtime_us),
  figureColumn(rateUnit, rateOf),
  figureColumn('GB/s', (row) => row.gbs),
  numberColumn(
    'roof',
    (row) => row.roofline_percent,
    (row) => `${row.roofline_percent.toFixed(0)}%`,
  ),
  {
    title: 'status',
    of: (row) =>
      row.disposition === 'passed'
        ? ''
        : `${row.disposition.replace('_', ' ')}: ${row.reason ?? ''}`,
    className: 'prose',
  },
];

const isBlank = (value) => value === undefined || value === '';
const columns = COLUMNS.filter((column) => rows.some((row) => !isBlank(column.of(row))));
const collator = new Intl.Collator('en', { numeric: true });

/** Rows that have no value come last, whichever way the others go. */
function sorted(someRows, column, sign) {
  const keyed = someRows.map((row) => [column.of(row), row]);
  keyed.sort(([one], [other]) => {
    if (isBlank(one) || isBlank(other)) return isBlank(one) - isBlank(other);
    return sign * (typeof one === 'number' ? one - other : collator.compare(one, other));
  });
  return keyed.map(([, row]) => row);
}

function detailLine({ problem, name, ...fields }) {
  const facts = definitionList({ ...problem.traits, ...fields, ...problem.origin });
  const cell = element('td', '', facts);
  cell.colSpan = columns.length;
  return element('tr', 'detail', cell);
}

function tableLine(row) {
  const cells = columns.map(({ of, show = of, className }) =>
    element('td', className, isBlank(of(row)) ? '' : show(row)),
  );
  const line = element('tr', isWrong(row) ? 'row bad' : 'row', ...cells);
  line.onclick = () => {
    if (line.nextElementSibling?.className === 'detail') line.nextElementSibling.remove();
    else line.after(detailLine(row));
  };
  return line;
}

function matches(row, words) {
  const text = [row.kernel, row.plan, ...columns.map((column) => column.of(row))]
    .filter((value) => typeof value === 'string' || Number.isInteger(value))
    .join(' ')
    .toLowerCase();
  return words.every((word) => text.includes(word));
}

function showTable() {
  const [scope, filter, more] = ['scope', 'filter', 'more'].map(byId);
  const body = document.querySelector('#results tbody');
  let order;
  let waiting = [];

  const addPage = () => {
    body.append(...waiting.splice(0, PAGE_ROWS).map(tableLine));
    more.hidden = waiting.length === 0;
    more.textContent = `Show more of the other ${waiting.length}`;
  };
  const refresh = () => {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const inScope = scope.value === 'all' ? rows : winners;
    waiting = inScope.filter((row) => words.length === 0 || matches(row, words));
    if (order) waiting = sorted(waiting, order.column, order.sign);
    body.replaceChildren();
    addPage();
  };

  const headings = columns.map((column) => {
    const heading = element('th', column.className, element('button', '', column.title));
    heading.onclick = () => {
      order = { column, sign: order?.column === column ? -order.sign : 1 };
      for (const other of headings) other.removeAttribute('aria-sort');
      heading.setAttribute('aria-sort', order.sign > 0 ? 'ascending' : 'descending');
      refresh();
    };
    return heading;
  });
  document.querySelector('#results thead').append(element('tr', '', ...headings));
  if (problems.length === 1) scope.value = 'all';
  scope.onchange = refresh;
  filter.oninput = refresh;
  more.onclick = addPage;
  refresh();
}
