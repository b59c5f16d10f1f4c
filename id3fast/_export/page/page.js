
"use strict";
// document.py writes the data. Users' text is only ever set as text.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const view = byId("view");

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

// The tree. Boxes come breadth first, so a parent is before its children.

const GAP = 10, STEM = 22, MARGIN = 12; // pixels
const PAGE_WIDTH = 960, PAGE_HEIGHT = 540; // that print under the title, on A4 or Letter on its side
const boxes = data.boxes;
let zoom = 1, width = 1, height = 1;

function makeBoxes() {
  for (const box of boxes) {
    Object.assign(box, { children: [], nLeaves: box.is_leaf ? 1 : 0 });
    box.isOpen = data.openDepth === null || box.depth < data.openDepth;
    boxes[box.parent]?.children.push(box);
  }
  for (const box of boxes.slice(1).reverse()) boxes[box.parent].nLeaves += box.nLeaves;
  for (const box of depthFirst(() => true)) { // which is the order for the Tab key
    box.element = add(byId("tree"), "div", "node");
    if (box.branch.length) add(box.element, "span", "branch", box.branch.join("\n"));
    const face = add(box.element, box.is_leaf ? "div" : "button", box.is_leaf ? "box leaf" : "box");
    Object.assign(face.style, { background: box.fill, borderColor: box.border });
    face.dataset.node = box.nodes[0];
    add(face, "b", "", `${box.number} ${box.title.join("\n")}`.trim());
    add(face, "span", "", [...box.details, ...box.rates].join("\n"));
    const bar = box.bar.length && add(face, "span", "bar");
    for (const [colour, share] of box.bar) {
      Object.assign(add(bar, "i").style, { background: colour, flexGrow: share });
    }
    if (box.is_leaf) continue;
    add(face, "span", "hides", `+ ${box.nLeaves} ${box.nLeaves === 1 ? "leaf" : "leaves"}`);
    box.button = face;
    face.onclick = () => {
      box.isOpen = !box.isOpen;
      arrange();
      face.scrollIntoView({ block: "nearest", inline: "nearest" });
    };
  }
}

function depthFirst(isOpen) {
  const found = [], pending = [boxes[0]];
  while (pending.length) {
    const box = pending.pop();
    found.push(box);
    if (isOpen(box)) for (const child of [...box.children].reverse()) pending.push(child);
  }
  return found;
}

// Each subtree gets a band of its own, as tall as it needs. A box is centred in its band.
function arrange() {
  const shown = depthFirst((box) => box.isOpen), isShown = new Set(shown), widths = [];
  for (const box of boxes) {
    box.element.hidden = !isShown.has(box);
    box.element.classList.toggle("marked", box.is_marked);
    box.button?.setAttribute("aria-expanded", box.isOpen);
  }
  for (const box of shown) { // All are measured before any moves, so the browser lays out once.
    [box.width, box.height] = [box.element.offsetWidth, box.element.offsetHeight];
    widths[box.depth] = Math.max(widths[box.depth] ?? 0, box.width);
  }
  for (const box of [...shown].reverse()) {
    box.below = box.isOpen ? box.children.reduce((sum, child) => sum + child.band, 0) : 0;
    box.band = Math.max(box.below, box.height + GAP);
  }
  const lefts = [MARGIN], edges = { false: "", true: "" };
  for (const own of widths) lefts.push(lefts.at(-1) + own + 2 * STEM);
  boxes[0].top = MARGIN;
  for (const box of shown) {
    const parent = boxes[box.parent];
    if (parent) [box.top, parent.next] = [parent.next, parent.next + box.band];
    box.next = box.top + (box.band - box.below) / 2;
    box.middle = Math.round(box.top + box.band / 2) + 0.5;
    box.right = lefts[box.depth] + widths[box.depth];
    box.element.style.left = `${box.right - box.width}px`;
    box.element.style.top = `${box.middle - box.height / 2}px`;
    if (parent) {
      const fork = parent.right + STEM;
      edges[box.is_marked] += `M${parent.right},${parent.middle}H${fork}V${box.middle}H${box.right - 2}`;
    }
  }
  byId("edges").setAttribute("d", edges.false);
  byId("marked-edges").setAttribute("d", edges.true);
  [width, height] = [lefts.at(-1) - 2 * STEM + MARGIN, boxes[0].band + 2 * MARGIN];
  // A tree too tall to read on one page runs over several.
  const printZoom = Math.min(1, PAGE_WIDTH / width, Math.max(PAGE_HEIGHT / height, 0.6));
  const sizes = { "--width": width, "--height": height, "--print-zoom": printZoom };
  for (const [name, value] of Object.entries(sizes)) view.style.setProperty(name, value);
}

function zoomTo(wanted, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  const old = zoom, left = view.scrollLeft + x, top = view.scrollTop + y;
  zoom = Math.min(Math.max(wanted, 0.01), 3);
  view.style.setProperty("--zoom", zoom);
  view.scrollTo(left * zoom / old - x, top * zoom / old - y);
}

const fitting = () => Math.min(1, view.clientWidth / width, (0.75 * innerHeight - 4) / height);

function wireView() {
  byId("zoom-in").onclick = () => zoomTo(zoom * 1.25);
  byId("zoom-out").onclick = () => zoomTo(zoom / 1.25);
  byId("fit").onclick = () => zoomTo(fitting());
  byId("unfold").onclick = () => {
    for (const box of boxes) box.isOpen = true;
    arrange();
  };
  view.onkeydown = (event) => {
    const button = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit" }[event.key];
    if (button && !event.ctrlKey && !event.metaKey) byId(button).click();
  };
  view.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return; // A pinch comes with it too.
    event.preventDefault();
    const { left, top } = view.getBoundingClientRect();
    zoomTo(zoom * Math.exp(-event.deltaY / 300), event.clientX - left, event.clientY - top);
  }, { passive: false });
  let isDragging = false;
  view.onpointerdown = (event) => {
    isDragging = event.pointerType === "mouse" && event.target !== view && !event.target.closest("button");
  };
  onpointerup = () => (isDragging = false);
  onpointermove = (event) => isDragging && view.scrollBy(-event.movementX, -event.movementY);
}

// Tracing a case. A cell is a category's code or a number, or null if it is missing.

const SHARED = -1, UNSEEN = -1;
const KINDS = { // the type of the input, a hint, and the number that the tree compares
  number: ["number", "", Number],
  duration: ["number", " (seconds)", (text) => Math.round(text * 1e6)],
  date: ["date", "", (text) => Date.parse(text) * 1000],
  datetime: ["datetime-local", "", (text) => Date.parse(`${text}Z`) * 1000],
  utc_datetime: ["datetime-local", " (UTC)", (text) => Date.parse(`${text}Z`) * 1000],
  nominal: [null, "", Number],
};

function makeForm() {
  for (const column of data.columns) {
    const [type, hint] = KINDS[column.kind], label = add(byId("case"), "label");
    add(label, "span", "", column.name + hint);
    column.input = add(label, type ? "input" : "select");
    column.input.dataset.column = column.id;
    if (type) Object.assign(column.input, { type, step: type === "number" ? "any" : 1 });
    else for (const [code, text] of [["", ""], ...column.values, [UNSEEN, "(another value)"]]) {
      add(column.input, "option", "", text).value = code;
    }
  }
  byId("case").onsubmit = (event) => event.preventDefault();
  byId("case").oninput = trace;
}

function step(node, cells) {
  const fork = data.forks[node];
  if (!fork) return node;
  const cell = cells[fork.column];
  if (cell === null) return fork.missing;
  return fork.by_key[fork.threshold === null ? cell : Number(cell > fork.threshold)] ?? fork.other;
}

// Each node that the case visits, and the parts of it that stop. C4.5 may share it among branches.
function walk(cells) {
  const visited = new Set(), stops = [], pending = [[0, 1]];
  for (const [node, part] of pending) {
    const next = step(node, cells);
    visited.add(node);
    if (next === node) stops.push([node, part]);
    else if (next !== SHARED) pending.push([next, part]);
    else for (let child = data.blend.childStart[node]; child < data.blend.childStart[node + 1]; child++) {
      pending.push([child, part * data.blend.branchShares[child]]);
    }
  }
  return [visited, stops];
}

// This repeats `level_ties` and `choose_labels`.
function blended(stops) {
  const { classes, tie, costs, classStart, classIndex, classShares } = data.blend;
  let shares = classes.map(() => 0);
  for (const [node, part] of stops) {
    for (let at = classStart[node]; at < classStart[node + 1]; at++) shares[classIndex[at]] += part * classShares[at];
  }
  const most = (numbers) => numbers.reduce((one, other) => Math.max(one, other));
  const sum = (numbers) => numbers.reduce((one, other) => one + other);
  const least = most(shares) - tie, tied = shares.filter((one) => one >= least);
  shares = shares.map((one) => (one >= least ? sum(tied) / tied.length : one));
  const merits = costs ? shares.map((_, guess) => -sum(shares.map((one, k) => one * costs[k][guess]))) : shares;
  const enough = most(merits) - tie, best = merits.findIndex((one) => one >= enough);
  const percent = Number((100 * shares[best]).toPrecision(3));
  return [classes[best], `Its probability is ${percent}%, over the ${stops.length} leaves that the case could reach.`];
}

function trace() {
  const [headline, detail] = byId("answer").children, cells = {};
  const bad = data.columns.find((column) => column.input.validity.badInput);
  for (const { id, kind, input } of data.columns) cells[id] = input.value === "" ? null : KINDS[kind][2](input.value);
  const [visited, stops] = bad ? [new Set(), []] : walk(cells);
  const [answer, reason] = bad ? ["", `Finish or correct ${bad.name}.`]
    : stops.length > 1 ? blended(stops) : data.answers[stops[0][0]];
  byId("trace").classList.add("traced"); // Then it prints, to explain the marked path.
  headline.textContent = answer;
  detail.textContent = reason + (stops.length === 1 ? ` The case ends at #${stops[0][0]}.` : "");
  for (const box of boxes) {
    box.is_marked = box.nodes.some((node) => visited.has(node));
    box.isOpen ||= box.is_marked;
  }
  const ends = new Set(stops.map(([node]) => node));
  for (const row of byId("leaves").tBodies[0].rows) row.classList.toggle("marked", ends.has(Number(row.cells[0].textContent)));
  arrange();
  const last = boxes.findLast((box) => box.is_marked);
  if (last) view.scrollTo(last.right * zoom - view.clientWidth + 40, last.middle * zoom - view.clientHeight / 2);
}

// The tables

function sortBy(head) {
  const body = head.closest("table").tBodies[0], sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (...rows) => {
    const [one, other] = rows.map((row) => row.cells[head.cellIndex]);
    if (one.dataset.key === undefined) return sign * collator.compare(one.textContent, other.textContent);
    const [a, b] = [one.dataset.key, other.dataset.key];
    return a === "" || b === "" ? (a === "") - (b === "") : sign * (a - b);
  };
  for (const row of [...body.rows].sort(compare)) body.append(row);
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

for (const section of document.querySelectorAll(".scripted")) section.hidden = false;
for (const head of document.querySelectorAll("th")) head.onclick = () => sortBy(head);
makeBoxes();
makeForm();
wireView();
arrange();
zoomTo(Math.max(fitting(), 0.7));
view.scrollTo(0, boxes[0].middle * zoom - view.clientHeight / 2);
byId("answer").lastElementChild.textContent = "Fill in a case to see its answer.";
if (!data.columns.length) trace();
