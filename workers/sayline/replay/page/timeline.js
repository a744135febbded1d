// One session: its turns in order, each with what was asked and what each side answered.

// `linkTo` gives a turn's address, and `chosen` is the id of the turn that the page's own names.
function timeline(session, turns, { compared, unfold, linkTo, chosen }) {
  const hasNetworks = turns.some((turn) => turn.networks.length);
  const atOnce = turns.findIndex(({ id }) => id === chosen) + 10;
  const row = (turn) => turnRow(turn, unfold, linkTo(turn));
  return [
    html(
      "header",
      {},
      html("h2", {}, session.id || "(no session)"),
      html("span", { class: "quiet" }, turnCount(session, turns)),
      hasNetworks && legend(compared),
    ),
    lazily(html("div", {}), turns, row, 50, atOnce),
  ];
}

function turnCount(session, shown) {
  const total = counted(session.turns.length, "turn");
  return shown.length < session.turns.length ? `${number(shown.length)} of ${total}` : total;
}

function legend(compared) {
  return html(
    "p",
    { class: "legend quiet" },
    html("span", {}, "ε no word"),
    html("span", {}, "3ε folded columns"),
    html("span", {}, "+3 more arcs"),
    html("span", {}, html("i", { class: "gap" }), " punctuation"),
    compared && [
      html("span", {}, html("i", { class: "gap flipped" }), " another mark wins"),
      html("span", {}, badge("A"), " above, ", badge("B"), " below"),
    ],
  );
}

function turnRow(turn, unfold, href) {
  const asked = turn.asked && !turn.networks.length;
  const alike = turn.changes.length === 0; // so shown once, with its details in the heading
  const rows = alike ? answerRow(turn.b) : [answerRow(turn.a, "A"), answerRow(turn.b, "B")];
  return html(
    "article",
    { class: turn.changes.length ? "turn changed" : "turn", id: `turn:${turn.id}` },
    html("time", {}, clock(turn.time)),
    html(
      "div",
      { class: "card" },
      turnHeading(turn, href, alike && detailsNote(sharedDetails(turn))),
      html(
        "div",
        { class: asked ? "exchange beside" : "exchange" },
        asked && request(turn),
        html("div", {}, rows),
      ),
      turn.networks.map((network) => sausage(network, unfold)),
    ),
  );
}

function turnHeading({ kind, label, changes, shift }, href, note) {
  const named = (change) => (change === "probability" ? `${change} moved ${shift}` : change);
  return html(
    "h3",
    {},
    html("span", { class: "kind" }, kind),
    html("a", { class: "quiet", href, title: "Link to this turn" }, label),
    changes.map((change) => changeChip(change, named(change))),
    note,
  );
}

function request({ kind, asked }) {
  if (kind !== "nlg") return html("p", { class: "asked", dir: "auto" }, asked);
  const items = asked.split(/(?<=[;|])/).flatMap((item) => [item, html("wbr", {})]);
  return html("code", { class: "asked" }, items);
}

const details = (answer) =>
  answer ? [answer.source, answer.model, duration(answer.latency)] : [];

function sharedDetails({ a, b }) {
  return details(a ?? b).map((detail, place) => {
    const other = details(b)[place];
    return detail === other ? detail : `${detail || "–"} → ${other || "–"}`;
  });
}

const detailsNote = (parts) =>
  html("small", { class: "quiet" }, parts.filter(Boolean).join(" · "));

function answerRow(answer, side = "") {
  const parts = side ? [badge(side), said(answer), detailsNote(details(answer))] : [said(answer)];
  return html("div", { class: `answer ${side.toLowerCase()}` }, parts);
}

function said(answer) {
  if (!answer) return html("p", { class: "quiet" }, "No answer");
  const { text, differing, error } = answer;
  if (error) return html("p", { class: "error" }, html("code", {}, error.code), " ", error.message);
  if (!text) return html("p", { class: "quiet" }, "No words");
  return html("p", { class: "said", dir: "auto" }, highlighted(text, new Set(differing)));
}

// Plain words are joined into runs: a node for each would make a long speech slow.
function highlighted(text, places) {
  const parts = [""];
  text.split(" ").forEach((word, place) => {
    if (place > 0) parts[parts.length - 1] += " ";
    if (places.has(place)) parts.push(html("mark", {}, word), "");
    else parts[parts.length - 1] += word;
  });
  return parts;
}

function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;
}
