// The filters, the list of sessions and the open one, whose place in the list is the URL's hash.

const summary = JSON.parse(byId("summary-data").textContent);
const sessions = JSON.parse(byId("sessions-data").textContent);
const compared = summary.sides.length > 1;

const isChanged = (turn) => turn.changes.some((change) => !summary.ignored.includes(change));
const either = (turn, test) => [turn.a, turn.b].some((answer) => answer && test(answer));

const FILTERS = new Map([
  ["All turns", () => true],
  ...(compared ? [["Changed turns", isChanged]] : []),
  ...Object.keys(summary.changes).map((change) => [
    `Changed: ${change}`,
    (turn) => turn.changes.includes(change),
  ]),
  ["Errors", (turn) => either(turn, (answer) => answer.error)],
  ["Templates", (turn) => either(turn, (answer) => answer.source === "template")],
]);

let listed = []; // the sessions that pass the filters, each with its turns that do
let opened; // one of them

function turnsFound(session) {
  const query = byId("search").value.trim().toLowerCase();
  const has = (text) => text?.toLowerCase().includes(query);
  const says = ({ text, error }) => [text, error?.code, error?.message].some(has);
  const turns = session.turns.filter(FILTERS.get(byId("show").value));
  return has(session.id) ? turns : turns.filter((turn) => has(turn.asked) || either(turn, says));
}

function filter() {
  listed = sessions
    .map((session, place) => ({ session, hash: `#${place + 1}`, turns: turnsFound(session) }))
    .filter(({ turns }) => turns.length);
  const turns = listed.reduce((sum, each) => sum + each.turns.length, 0);
  byId("found").value = `${counted(turns, "turn")} in ${counted(listed.length, "session")}`;
  lazily(byId("sessions"), listed, sessionLink, 1000);
  open();
}

function sessionLink(entry) {
  const { id, turns } = entry.session;
  const changed = turns.filter(isChanged).length;
  const errors = turns.filter(FILTERS.get("Errors")).length;
  const link = html(
    "a",
    { href: entry.hash },
    html("span", {}, id || "(no session)"),
    html(
      "small",
      { class: "quiet" },
      counted(turns.length, "turn"),
      changed > 0 && [" · ", html("span", { class: "different" }, `${number(changed)} changed`)],
      errors > 0 && [" · ", html("span", { class: "error" }, counted(errors, "error"))],
    ),
  );
  markIfOpen(link);
  return link;
}

// The list is one stop for the Tab key, and the arrow keys move in it.
function markIfOpen(link) {
  const isOpen = link.hash === opened.hash;
  link.setAttribute("aria-current", isOpen);
  link.tabIndex = isOpen ? 0 : -1;
}

function step(event) {
  const { nextElementSibling, previousElementSibling } = event.target;
  const link = { ArrowDown: nextElementSibling, ArrowUp: previousElementSibling }[event.key];
  if (!link) return;
  event.preventDefault();
  link.focus();
  link.click();
}

function open() {
  opened = listed.find(({ hash }) => hash === location.hash) ?? listed[0];
  byId("sessions").querySelectorAll("a").forEach(markIfOpen);
  const options = { compared, unfold: byId("unfold").checked };
  const nothing = [html("p", { class: "quiet" }, "No turn to show.")];
  byId("session").replaceChildren(
    ...(opened ? timeline(opened.session, opened.turns, options) : nothing),
  );
  scrollTo(0, Math.min(scrollY, byId("summary").offsetHeight));
}

filled(byId("summary"), {}, summaryParts(summary, sessions.length));
byId("show").append(...[...FILTERS.keys()].map((name) => html("option", {}, name)));
byId("search").addEventListener("input", filter);
byId("show").addEventListener("change", filter);
byId("unfold").addEventListener("change", open);
byId("sessions").addEventListener("keydown", step);
addEventListener("hashchange", open);
filter();
