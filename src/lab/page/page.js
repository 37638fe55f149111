"use strict";

const FILES_AT_ONCE = 12;
const FUNCTIONS_AT_ONCE = 200;
const LINES_AT_ONCE = 1000;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const hasBytes = data.totals.eqopt.bytes != null;

// Strings among the children become text nodes: nothing here is ever parsed as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const number = (value) => value?.toLocaleString("en", { maximumFractionDigits: 1 }) ?? "–";
const signed = (value) => (value > 0 ? "+" : "") + number(value);
const textCell = (text) => element("td", { className: "text", title: text }, text);
const counted = (count, one, many) => `${number(count)} ${count === 1 ? one : many}`;

// Fills a table's body a part at a time, which keeps a page with many thousands of rows quick.
function paginate(body, button, items, atOnce, toRow) {
  body.replaceChildren();
  button.onclick = () => {
    body.append(...items.slice(body.rows.length, body.rows.length + atOnce).map(toRow));
    button.hidden = body.rows.length >= items.length;
    button.textContent = `Show more (${number(items.length - body.rows.length)} left)`;
  };
  button.onclick();
}

function showSummary() {
  const { input, llvm, eqopt, wins, ties, losses } = data.totals;
  byId("against").textContent = data.against;
  if (llvm?.instructions) {
    byId("headline").textContent =
      `Of ${number(input.instructions)} instructions, LLVM leaves ${number(llvm.instructions)} and eqopt ` +
      `${number(eqopt.instructions)}: ${(eqopt.instructions / llvm.instructions).toFixed(3)} times as many.`;
  }
  if (llvm?.bytes) {
    byId("headline").append(
      ` Their machine code has ${number(llvm.bytes)} and ${number(eqopt.bytes)} bytes: ` +
        `${(eqopt.bytes / llvm.bytes).toFixed(3)} times as many.`,
    );
  }
  byId("unit").textContent = hasBytes ? "bytes" : "instructions";
  const removed = data.functions.filter((func) => !func.llvm && !data.files[func.file].trouble);
  if (removed.length) {
    byId("headline").append(
      ` LLVM removed ${counted(removed.length, "function", "functions")}, ` +
        "so a win may be a caller that LLVM inlined into.",
    );
  }
  const troubles = data.files.filter((f) => f.trouble).map((f) => `${f.file}: ${f.reference} ${f.trouble}`);
  byId("troubles").append(...[...troubles, ...data.failures].map((text) => element("li", {}, text)));
  byId("tally").append(
    element("span", { className: "win" }, counted(wins, "win", "wins")),
    element("span", { className: "tie" }, counted(ties, "tie", "ties")),
    element("span", { className: "loss" }, counted(losses, "loss", "losses")),
  );
}

function showChart() {
  const bins = [[1, "1"], [2, "2–3"], [4, "4–9"], [10, "10–29"], [30, "30–99"], [100, "100+"]];
  const binOf = (gap) => Math.sign(gap) * bins.filter(([least]) => least <= Math.abs(gap)).length;
  const counts = new Array(2 * bins.length + 1).fill(0);
  for (const func of data.functions) if (func.llvm) counts[bins.length + binOf(func.gap)]++;
  const tallest = Math.max(1, ...counts);
  counts.forEach((count, index) => {
    const bin = index - bins.length;
    const label = bin === 0 ? "equal" : `${bins[Math.abs(bin) - 1][1]} ${bin < 0 ? "fewer" : "more"}`;
    const bar = element("div", { className: "bar" });
    bar.style.height = `${Math.ceil((140 * count) / tallest)}px`;
    const className = ["win", "tie", "loss"][Math.sign(bin) + 1];
    const caption = element("div", { className: "faint", title: label }, label);
    byId("chart").append(element("div", { className }, number(count), bar, caption));
  });
}

const FIGURE = hasBytes ? "bytes" : "cost";
const SIZES = [
  ["Input", (row) => row.input.instructions],
  ["LLVM", (row) => row.llvm?.instructions],
  ["eqopt", (row) => row.eqopt.instructions],
  [`LLVM ${FIGURE}`, (row) => row.llvm?.[FIGURE]],
  [`eqopt ${FIGURE}`, (row) => row.eqopt[FIGURE]],
];

function showFiles() {
  const columns = [
    ...SIZES,
    ["LLVM ms", (row) => row.llvm_ms],
    ["eqopt ms", (row) => row.eqopt_ms],
    ["Wins", (row) => row.wins],
    ["Ties", (row) => row.ties],
    ["Losses", (row) => row.losses],
  ];
  const headings = ["File", "LLVM is"].map((title) => element("th", { className: "text" }, title));
  const table = byId("files");
  table.tHead.append(element("tr", {}, ...headings, ...columns.map(([title]) => element("th", {}, title))));
  const toRow = ({ file, reference, totals }) => {
    const cells = columns.map(([, of]) => element("td", {}, number(of(totals))));
    return element("tr", {}, textCell(file), textCell(reference), ...cells);
  };
  const largestFirst = data.files.toSorted((a, b) => b.totals.input.instructions - a.totals.input.instructions);
  paginate(table.tBodies[0], byId("more-files"), largestFirst, FILES_AT_ONCE, toRow);
}

const COLUMNS = [
  {
    title: "Function",
    of: (func) => func.label,
    isText: true,
    cell: (func) =>
      element("td", { className: "text", title: func.label }, element("a", { href: `#${func.index}` }, func.label)),
  },
  ...(data.files.length > 1 ? [{ title: "File", of: (f) => f.path, isText: true, cell: (f) => textCell(f.path) }] : []),
  {
    title: "Difference",
    of: (func) => func.gap,
    cell: (func) => element("td", { className: func.verdict ?? "" }, signed(func.gap)),
  },
  ...SIZES.map(([title, of]) => ({ title, of })),
  { title: "eqopt ms", of: (func) => func.ms },
];

// At first, the largest differences lead, whichever way they go.
let order = { of: (func) => func.llvm && Math.abs(func.gap), direction: -1 };

function sortBy(column, heading) {
  const first = column.isText ? 1 : -1;
  order = { of: column.of, direction: order.of === column.of ? -order.direction : first };
  for (const other of heading.parentNode.children) other.ariaSort = null;
  heading.ariaSort = order.direction > 0 ? "ascending" : "descending";
  showFunctions();
}

function showFunctions() {
  const [wanted, verdict] = [byId("filter").value.toLowerCase(), byId("verdict").value];
  const kept = data.functions.filter((f) => f.searched.includes(wanted) && (!verdict || f.verdict === verdict));
  kept.sort((a, b) => {
    const [x, y] = [order.of(a), order.of(b)];
    return x == null || y == null ? (x == null) - (y == null) : order.direction * ((x > y) - (x < y));
  });
  byId("shown").textContent = `${number(kept.length)} of ${number(data.functions.length)}`;
  const cell = (func, column) => column.cell?.(func) ?? element("td", {}, number(column.of(func)));
  const toRow = (func) => element("tr", {}, ...COLUMNS.map((column) => cell(func, column)));
  paginate(byId("functions").tBodies[0], byId("more-functions"), kept, FUNCTIONS_AT_ONCE, toRow);
}

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

const LEGENDS = {
  ir: "Shaded lines are not in the input; hatched ones are gone. Names of values, comments and metadata are not compared.",
  assembly: "Shaded lines differ from LLVM’s; hatched ones are gone.",
};

async function showDetail(func) {
  const [demangled, rules, ir, assembly] = await unpack(func.detail);
  byId("name").textContent = demangled ? func.label : `@${func.name}`;
  const otherNames = [demangled !== func.label && demangled, demangled && `@${func.name}`, func.path].filter(Boolean);
  byId("symbol").replaceChildren(...otherNames.map((name) => element("div", {}, name)));
  const chips = rules.map(([name, count]) => element("span", {}, count > 1 ? `${name} × ${count}` : name));
  byId("rules").replaceChildren(rules.length ? "eqopt used " : "eqopt used no rule here.", ...chips);
  byId("views").hidden = !assembly;
  byId("views").onchange = () => {
    const sides = [["Input", func.input], ["LLVM", func.llvm], ["eqopt", func.eqopt]];
    if (assembly && byId("view-assembly").checked) showListing(sides.slice(1), assembly, LEGENDS.assembly);
    else showListing(sides, ir, LEGENDS.ir);
  };
  byId("views").onchange();
}

function showListing(sides, rows, legend) {
  const figures = ({ instructions, cost, bytes }) =>
    `${counted(instructions, "instruction", "instructions")}, cost ${number(cost)}` +
    (bytes == null ? "" : `, ${counted(bytes, "byte", "bytes")}`);
  const headings = sides.map(([title, size]) => element("th", {}, `${title}: ${size ? figures(size) : "no result"}`));
  byId("legend").textContent = legend;
  byId("listing").tHead.replaceChildren(element("tr", {}, ...headings));
  const cell = ([line, isNew], _, [[original]]) =>
    element("td", { className: isNew ? "new" : original && !line ? "gone" : "" }, line);
  const toRow = (row) => element("tr", {}, ...row.map(cell));
  paginate(byId("listing").tBodies[0], byId("more-lines"), rows, LINES_AT_ONCE, toRow);
}

// The address names the open function, so that the browser's back button leads to the table.
let overviewScroll = 0;
async function route() {
  const func = /^#\d+$/.test(location.hash) && data.functions[location.hash.slice(1)];
  if (!byId("overview").hidden) overviewScroll = scrollY;
  if (func) await showDetail(func);
  byId("overview").hidden = Boolean(func);
  byId("detail").hidden = !func;
  scrollTo(0, func ? 0 : overviewScroll);
}

data.functions.forEach((func, index) => {
  func.index = index;
  func.path = data.files[func.file].file;
  func.label ??= func.name;
  func.searched = `@${func.name} ${func.label} ${func.path}`.toLowerCase();
});
const headings = COLUMNS.map((column) => {
  const button = element("button", { onclick: () => sortBy(column, button.parentNode) }, column.title);
  return element("th", { className: column.isText ? "text" : "" }, button);
});
byId("functions").tHead.append(element("tr", {}, ...headings));
byId("filter").oninput = byId("verdict").onchange = showFunctions;
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
showSummary();
showChart();
showFiles();
showFunctions();
route();
