// Starts the page: asks the server for its models, and asks the user for a token if it wants one.
// `html`, `byId` and `sausage` are the report's. Users' text enters the page only as text nodes.

import { startGeneration } from "./generation.js";
import { startPunctuation } from "./punctuation.js";
import { call, useToken } from "./server.js";

async function start() {
  const models = await call("v1/models");
  const needsToken = models.status === 401;
  const wasRefused = needsToken && !byId("login").hidden;
  byId("login").hidden = !needsToken;
  byId("server-error").textContent = wasRefused ? "The server refused this token." : "";
  if (needsToken) return byId("token").select();
  if (models.error) return byId("server-error").append(`${models.error.message} Then reload.`);
  if (!byId("panels").hidden) return; // the token was sent twice
  byId("panels").hidden = false;
  startGeneration(models.nlg);
  startPunctuation(models);
  byId("act").focus();
}

// Enter sends a form. Shift and Enter makes a new line, and an input method keeps its own Enter.
function sendOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

for (const id of ["act", "speech"]) byId(id).addEventListener("keydown", sendOnEnter);
addEventListener("submit", (event) => event.preventDefault());
byId("login").addEventListener("submit", () => {
  useToken(byId("token").value.trim());
  start();
});
start();
