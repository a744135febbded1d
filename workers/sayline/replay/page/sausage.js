// A confusion network as a sausage. Each column is its own picture, so that rows wrap like text.

const LANE = 18; // pixels between arcs
const BEND = 13; // pixels in which an arc reaches its lane
const LANES = [0, -1, 1, -2]; // the likeliest arc goes straight
const LONGEST_WORD = 24;
const RIVAL = 0.1; // an empty column is folded unless some word in it is this likely

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "600 13px system-ui, sans-serif"; // as `.sausage text` at its widest

// A word column is `[arcs, how many more there are]`, and a punctuation column is `{marks: arcs}`
// or `{a: arcs, b: arcs}`. An arc is `[word, probability]`, and the likeliest comes first.
function sausage({ side, digits, columns }, unfold) {
  const label = `Confusion network of ${counted(columns.length, "column")}`;
  const box = html("div", { class: "sausage", role: "group", "aria-label": label });
  const draw = (column) => {
    if (Array.isArray(column)) return wordColumn(...column);
    if (column.folded) return foldedColumns(column.folded);
    return column.marks ? markColumn(column.marks, digits) : movedColumn(column, digits);
  };
  lazily(box, unfold ? columns : folded(columns), draw, 200);
  return html("div", { class: "network" }, side && badge(side), box);
}

function folded(columns) {
  const shown = [];
  for (const column of columns) {
    if (!isQuiet(column)) shown.push(column);
    else if (shown.at(-1)?.folded) shown.at(-1).folded += 1;
    else shown.push({ folded: 1 });
  }
  return shown;
}

function isQuiet(column) {
  if (!Array.isArray(column)) return false;
  const [[[best], ...others]] = column;
  return best === "" && others.every(([, probability]) => probability < RIVAL);
}

function wordColumn(arcs, more) {
  const lanes = arcs.map((arc, rank) => laneOf(arc, LANES[rank], 2, rank === 0));
  if (arcs.length === 1 && arcs[0][1] >= 1) lanes[0].figure = "";
  const note = more > 0 && { lane: arcs.length > 2 ? 2 : 1, note: `+${more}` };
  return picture("words", lanes, note);
}

function markColumn(arcs, digits) {
  return picture("gap", arcs.map((arc, rank) => laneOf(arc, LANES[rank], digits, rank === 0)));
}

// A's marks go above the line and B's below. The line itself is the empty word.
function movedColumn({ a, b }, digits) {
  const half = (arcs, side, direction) => {
    const marks = arcs.filter(([mark]) => mark !== "");
    return marks.map((arc, rank) => ({
      ...laneOf(arc, direction * (rank + 1), digits, arc === arcs[0]),
      side,
    }));
  };
  const flipped = a[0][0] !== b[0][0];
  const lanes = [{ lane: 0, probability: 0 }, ...half(a, "a", -1), ...half(b, "b", 1)];
  return picture(flipped ? "gap moved flipped" : "gap moved", lanes);
}

function foldedColumns(count) {
  const column = picture("folded", [{ lane: 0, probability: 0 }], { lane: 0.7, note: `${count}ε` });
  column.prepend(svg("title", {}, `${counted(count, "column")} where nothing is likeliest`));
  return column;
}

function laneOf([word, probability], lane, digits, best) {
  const letters = [...(word || "ε")];
  const label = letters.slice(0, LONGEST_WORD).join("") + (letters[LONGEST_WORD] ? "…" : "");
  // Percentages, since a decimal point would be mistaken for a mark.
  const figure = `${(100 * probability).toFixed(digits - 2)}%`;
  return { word, label, figure, probability, lane, best };
}

function picture(kind, lanes, note) {
  const width = Math.ceil(Math.max(...lanes.map(labelWidth))) + 2 * BEND;
  const reach = Math.max(...[...lanes, note || lanes[0]].map(({ lane }) => Math.abs(lane)));
  const middle = svg(
    "svg",
    { y: "50%" },
    lanes.map((lane) => arcPath(lane, width)),
    lanes.map((lane) => lane.label && arcLabel(lane, width)),
    note && svg("text", { class: "note", x: width / 2, y: note.lane * LANE }, note.note),
    [0, width].map((cx) => svg("circle", { cx, r: 2.5 })),
  );
  const column = svg("svg", { class: `column ${kind}`, width }, middle);
  column.style.minHeight = `${(2 * reach + 1) * LANE + 6}px`;
  return column;
}

function labelWidth({ label, figure }) {
  return label ? ruler.measureText(label).width + (figure ? 7 * figure.length + 5 : 0) + 4 : 0;
}

// The line is broken where its label goes.
function arcPath(arc, width) {
  const y = arc.lane * LANE;
  const reach = (width - labelWidth(arc)) / 2;
  const [from, to] = [[0, 1], [width, -1]].map(
    ([x, way]) => `M${x} 0 c${way * 7} 0 ${way * 2} ${y} ${way * BEND} ${y} H${x + way * reach}`,
  );
  const stroke = 0.75 + 1.5 * arc.probability;
  return svg("path", { class: arc.side ?? "", d: `${from} ${to}`, "stroke-width": stroke });
}

function arcLabel({ word, label, figure, lane, best, side }, width) {
  const classes = [side, best && "best", !word && "empty"].filter(Boolean).join(" ");
  return svg(
    "text",
    { class: classes, x: width / 2, y: lane * LANE },
    svg("title", {}, `${side ? `${side.toUpperCase()}: ` : ""}${word || "nothing"}`),
    svg("tspan", { class: "word" }, label),
    figure && svg("tspan", { class: "figure", dx: 3 }, figure),
  );
}
