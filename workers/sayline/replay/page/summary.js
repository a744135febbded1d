// The head of the page. It covers every session, also those that were left out below.

const MEANINGS = {
  missing: "Only one side has an answer.",
  error: "One side failed, or the two failed with different codes.",
  words: "The recogniser's words differ, so the requests did.",
  wording: "The sentence or the translation is another one.",
  source: "The sentence was made in another way, or another path of the network was translated.",
  marks: "The same words have other punctuation or capitals.",
  probability: "The probability of a mark moved by more than the allowed shift.",
};

const changeChip = (change, text = change) =>
  html("span", { class: "chip", title: MEANINGS[change] }, text);

const meanings = () =>
  Object.entries(MEANINGS).flatMap(([change, meaning]) => [
    html("dt", {}, changeChip(change)),
    html("dd", {}, meaning),
  ]);

function summaryParts(summary, kept) {
  const { sessions, turns, sides, maxBytes } = summary;
  const scope = `${counted(turns, "turn")} in ${counted(sessions, "session")}`;
  const compared = sides.length > 1;
  const leftOut =
    `${number(sessions - kept)} of ${counted(sessions, "session")} left out, to keep this page ` +
    `within ${number(maxBytes / 1e6, 2)} MB${compared ? "; changed ones were kept first" : ""}. ` +
    "The summary covers them all. Pick others with --session.";
  return [
    html(
      "div",
      {},
      html("p", { class: "brand" }, compared ? "Sayline comparison" : "Sayline replay"),
      compared ? verdict(summary, scope) : html("h1", {}, scope),
    ),
    html("div", { class: "totals" }, totalsTable(sides)),
    kept < sessions && html("p", { class: "notice" }, leftOut),
  ];
}

function verdict({ turns, changed, changes, ignored, largestShift }, scope) {
  const kinds = Object.entries(changes);
  const calm = kinds.length ? "No difference that counts" : "No difference";
  const headline = changed ? `${number(changed)} of ${counted(turns, "turn")} changed` : calm;
  const shift =
    largestShift > 0 &&
    `; largest shift in probability ${+largestShift.toPrecision(3)}`;
  const chip = ([change, count]) => {
    const note = ignored.includes(change) ? " (ignored)" : "";
    return changeChip(change, `${change} ${number(count)}${note}`);
  };
  return [
    html("h1", { class: changed ? "different" : "same" }, headline),
    html("p", { class: "quiet" }, scope, shift),
    html("p", { class: "chips" }, kinds.map(chip)),
  ];
}

function totalsTable(sides) {
  const headings = ["Recording and models", "Answers", "Errors", "Templates", "p50", "p95"];
  const row = ({ name, models, answers, errors, templates, p50, p95 }, place) =>
    html(
      "tr",
      {},
      html(
        "th",
        { scope: "row" },
        sides.length > 1 && [badge("AB"[place]), " "],
        name,
        html("small", { class: "quiet" }, models.join(", ")),
      ),
      [answers, errors, templates].map((count) => html("td", {}, number(count))),
      [p50, p95].map((seconds) => html("td", {}, duration(seconds) || "–")),
    );
  const heading = (text) => html("th", { scope: "col" }, text);
  return html("table", {}, html("tr", {}, headings.map(heading)), sides.map(row));
}
