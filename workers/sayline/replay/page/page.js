// The filters, the list of sessions and the open one. The address says what is shown, as in
// #call=call-17&turn=nlg-3&show=changed&search=ferry, so reload, Back and a colleague see the same.

const summary = JSON.parse(byId("summary-data").textContent);
const sessions = JSON.parse(byId("sessions-data").textContent);
const compared = summary.sides.length > 1;

const isChanged = (turn) => turn.changes.some((change) => !summary.ignored.includes(change));
const either = (turn, test) => [turn.a, turn.b].some((answer) => answer && test(answer));
const isError = (turn) => either(turn, (answer) => answer.error);
const isTemplate = (turn) => either(turn, (answer) => answer.source === "template");

// By the name that the address has for it: each filter's label and its test of a turn.
const FILTERS = new Map([
  ["", ["All turns", () => true]],
  ...(compared ? [["changed", ["Changed turns", isChanged]]] : []),
  ...Object.keys(summary.changes).map((change) => [
    change,
    [`Changed: ${change}`, (turn) => turn.changes.includes(change)],
  ]),
  ["errors", ["Errors", isError]],
  ["templates", ["Templates", isTemplate]],
]);

let view = {}; // what the address says
let listed = []; // the sessions that pass the filters, each with its turns that do
let opened; // one of them
let pinned; // the row of the chosen turn, until the reader moves away

function viewInAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return {
    call: fields.get("call"),
    turn: fields.get("turn") ?? "",
    show: FILTERS.has(fields.get("show")) ? fields.get("show") : "",
    search: fields.get("search") ?? "",
    unfold: fields.has("unfold") ? "yes" : "",
  };
}

// The address of the present view with some changes. A session's id may be empty.
function address(changes) {
  const fields = Object.entries({ ...view, call: opened?.session.id ?? view.call, ...changes });
  const given = fields.filter(([name, value]) => value || (name === "call" && value === ""));
  return `#${new URLSearchParams(given)}`;
}

// Typing and the arrow keys replace the last step of the history, so that Back skips them.
function go(changes, how = "pushState") {
  if (address(changes) !== location.hash) history[how](null, "", address(changes));
  draw();
}

// A new filter keeps the open session and turn if they pass it.
function refilter(changes, how) {
  const turns = opened ? turnsFound(opened.session, { ...view, ...changes }) : [];
  const turn = turns.some(({ id }) => id === view.turn) ? view.turn : "";
  go({ ...changes, turn, ...(turns.length ? {} : { call: null }) }, how);
}

function turnsFound(session, { show, search }) {
  const query = search.trim().toLowerCase();
  const has = (text) => text?.toLowerCase().includes(query);
  const says = ({ text, error }) => [text, error?.code, error?.message].some(has);
  const turns = session.turns.filter(FILTERS.get(show)[1]);
  return has(session.id) ? turns : turns.filter((turn) => has(turn.asked) || either(turn, says));
}

// Draws only what the new address changes, so that the keyboard's focus stays where it is.
function draw() {
  const [before, wasOpen] = [view, opened];
  view = viewInAddress();
  const filtered = view.show !== before.show || view.search !== before.search;
  if (filtered) {
    listed = sessions
      .map((session) => ({ session, turns: turnsFound(session, view) }))
      .filter(({ turns }) => turns.length);
  }
  opened = view.call === null ? listed[0] : listed.find(({ session }) => session.id === view.call);
  drawFilters();
  if (filtered || view.unfold !== before.unfold || (opened && !linkOf(opened))) drawList();
  markOpenSession();
  const isDrawn = view.turn ? rowOf(view.turn) : !document.querySelector("main .notice");
  if (!opened || opened !== wasOpen || view.unfold !== before.unfold || !isDrawn) drawSession();
  markChosenTurn();
}

function drawFilters() {
  if (byId("search").value !== view.search) byId("search").value = view.search;
  byId("show").value = view.show;
  byId("unfold").checked = Boolean(view.unfold);
  const turns = listed.reduce((sum, each) => sum + each.turns.length, 0);
  byId("found").value = `${counted(turns, "turn")} in ${counted(listed.length, "session")}`;
}

const linkOf = (entry) => byId("sessions").querySelectorAll("a")[listed.indexOf(entry)];
const rowOf = (turn) => byId(`turn:${turn}`);

function drawList() {
  lazily(byId("sessions"), listed, sessionLink, 1000, listed.indexOf(opened) + 50);
}

function sessionLink({ session, turns }) {
  const changed = turns.filter(isChanged).length;
  const errors = turns.filter(isError).length;
  return html(
    "a",
    { href: address({ call: session.id, turn: "" }), tabindex: -1 },
    html("span", {}, session.id || "(no session)"),
    html(
      "small",
      { class: "quiet" },
      turnCount(session, turns),
      changed > 0 && [" · ", html("span", { class: "different" }, `${number(changed)} changed`)],
      errors > 0 && [" · ", html("span", { class: "error" }, counted(errors, "error"))],
    ),
  );
}

// The list is one stop for the Tab key, and the arrow keys move in it.
function markOpenSession() {
  const current = linkOf(opened ?? listed[0]);
  for (const link of byId("sessions").querySelectorAll("a")) {
    link.setAttribute("aria-current", Boolean(opened) && link === current);
    link.tabIndex = link === current ? 0 : -1;
  }
  if (!current) return;
  const list = document.querySelector("nav");
  const [frame, box] = [list, current].map((element) => element.getBoundingClientRect());
  if (box.top < frame.top || box.bottom > Math.min(frame.bottom, innerHeight)) {
    list.scrollTop += box.top - frame.top - list.clientHeight / 3;
  }
}

function drawSession() {
  const notice = (text) => html("p", { class: "notice" }, text);
  const parts = [];
  if (opened) {
    const linkTo = (turn) => address({ turn: turn.id });
    const options = { compared, unfold: Boolean(view.unfold), linkTo, chosen: view.turn };
    if (view.turn && !opened.turns.some(({ id }) => id === view.turn)) {
      parts.push(notice(`This session shows no turn ${view.turn}.`));
    }
    parts.push(...timeline(opened.session, opened.turns, options));
  } else if (view.call === null || sessions.some(({ id }) => id === view.call)) {
    parts.push(html("p", { class: "quiet" }, "No turn to show."));
  } else {
    parts.push(notice(`This report has no session ${view.call}.`));
  }
  byId("session").replaceChildren(...parts);
  scrollTo(0, Math.min(scrollY, byId("summary").offsetHeight));
}

function markChosenTurn() {
  document.querySelector(".turn[aria-current]")?.removeAttribute("aria-current");
  pinned = rowOf(view.turn);
  pinned?.setAttribute("aria-current", true);
  showPinned();
}

// Networks are drawn as they come near the screen, and would push the chosen turn out of it.
const showPinned = () => pinned?.scrollIntoView({ block: "nearest" });

function focusTurn(row) {
  const link = row?.querySelector("h3 a");
  if (!link) return;
  go({ turn: row.id.slice("turn:".length) }, "replaceState");
  link.focus({ preventScroll: true });
}

function onListKey({ key, target }) {
  const at = [...byId("sessions").querySelectorAll("a")].indexOf(target);
  const into = key === "Enter" || key === "ArrowRight";
  const entry = listed[into ? at : at + { ArrowDown: 1, ArrowUp: -1 }[key]];
  if (!entry) return false;
  if (entry !== opened) go({ call: entry.session.id, turn: "" }, "replaceState");
  if (into) focusTurn(rowOf(view.turn) ?? document.querySelector(".turn"));
  else linkOf(entry).focus();
  return true;
}

function onTurnKey({ key, target }) {
  const row = target.matches("h3 a") && target.closest(".turn");
  if (!row) return false;
  if (key === "ArrowDown") focusTurn(row.nextElementSibling);
  else if (key === "ArrowUp") focusTurn(row.previousElementSibling);
  else if (key === "ArrowLeft" || key === "Escape") linkOf(opened).focus();
  else return false;
  return true;
}

// With Alt, the left arrow is the browser's Back.
const onKeys = (handle) => (event) => {
  if (!(event.altKey || event.ctrlKey || event.metaKey) && handle(event)) event.preventDefault();
};

filled(byId("summary"), {}, summaryParts(summary, sessions.length));
filled(byId("kinds"), {}, meanings());
byId("explain").hidden = !compared;
for (const [value, [label]] of FILTERS) byId("show").append(html("option", { value }, label));
byId("search").addEventListener("input", ({ target }) =>
  refilter({ search: target.value }, view.search ? "replaceState" : "pushState"),
);
byId("show").addEventListener("change", ({ target }) => refilter({ show: target.value }));
byId("unfold").addEventListener("change", ({ target }) =>
  go({ unfold: target.checked ? "yes" : "" }),
);
byId("sessions").addEventListener("keydown", onKeys(onListKey));
byId("session").addEventListener("keydown", onKeys(onTurnKey));
new ResizeObserver(showPinned).observe(byId("session"));
for (const type of ["wheel", "pointerdown", "keydown"]) {
  addEventListener(type, () => (pinned = null), { capture: true });
}
addEventListener("hashchange", draw);
history.scrollRestoration = "manual";
draw();
