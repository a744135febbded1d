// The first panel: a dialogue act in, and its wordings out.

import { call, showError } from "./server.js";

const SEEDS = 6; // each picks a wording, and an act may have fewer

let latest = 0; // counts the acts sent, so that a slow answer cannot replace a newer one

export function startGeneration(models) {
  const chooseDomain = () => showExamples(models[byId("domain").selectedIndex].examples);
  byId("domain").append(...models.map(({ domain }) => html("option", { value: domain }, domain)));
  byId("domain").addEventListener("change", chooseDomain);
  byId("act-form").addEventListener("submit", say);
  chooseDomain();
}

// Offers the examples, and says the first, so that the panel never starts empty.
function showExamples(acts) {
  const buttons = acts.map((act) => {
    const button = html("button", { type: "button" }, html("code", {}, act));
    button.addEventListener("click", () => {
      byId("act").value = act;
      say();
    });
    return button;
  });
  byId("examples").replaceChildren(...buttons);
  buttons[0]?.click();
}

async function say() {
  const number = ++latest;
  byId("wordings").ariaBusy = true;
  const responses = await responsesTo({ act: byId("act").value, domain: byId("domain").value });
  if (number !== latest) return;
  const error = responses.find((response) => response.error)?.error;
  showError("act-error", error);
  byId("act").ariaInvalid = error?.code === "invalid";
  byId("wordings").replaceChildren(...(error ? [] : wordings(responses)));
  byId("wordings").ariaBusy = false;
}

// One request at a time, so that a bad act is sent only once.
async function responsesTo(request) {
  const responses = [];
  for (let seed = 0; seed < SEEDS && !responses.at(-1)?.error; seed++) {
    responses.push(await call("v1/generate", { ...request, seed }));
  }
  return responses;
}

function wordings(responses) {
  const isFirst = ({ text }, seed) => responses.findIndex((other) => other.text === text) === seed;
  const rows = responses.map((each, seed) => isFirst(each, seed) && wording(each, seed));
  return [
    html("ol", { "aria-label": "Wordings" }, rows),
    html("p", { class: "help" }, `From seeds 0 to ${SEEDS - 1}. Model: ${responses[0].model}.`),
  ];
}

function wording({ text, speech, spans = [], source }, seed) {
  return html(
    "li",
    {},
    html("small", { class: "quiet source" }, `seed ${seed} · ${source}`),
    html("p", { class: "said", dir: "auto" }, withValuesMarked(text, spans)),
    speech && speech !== text && html("p", { class: "help" }, "For a synthesiser: ", speech),
  );
}

// Spans count code points, and a string's indexes do not.
function withValuesMarked(text, spans) {
  const characters = [...text];
  const between = (start, end) => characters.slice(start, end).join("");
  const parts = spans.flatMap(({ slot, start, end }, index) => [
    between(spans[index - 1]?.end, start),
    html("mark", { title: slot }, between(start, end)),
  ]);
  return [...parts, between(spans.at(-1)?.end)];
}
