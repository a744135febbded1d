// The second panel: speech in, and sentences with their networks out.
//
// The box is a stream. Each finished word is sent once, and the word being typed is a partial.
// A stream cannot take words back, so an edit to one that was sent starts a new stream.

import { openStream, showError } from "./server.js";

const CHUNK_WORDS = 100; // the server limits the words in one message
const WORD_MILLISECONDS = 180;
const REST_MILLISECONDS = 1000; // with no key for this long, the last word is finished
const EXAMPLE =
  "good morning everybody thank you all for|four coming last year we opened two|to|too new " +
  "schools we have made progress but there is|was more work to do so what|but can we do";

let stream = null;
let sent = []; // the words that the stream has been given
let seq = 0;
let hasFailed = false; // the stream may lack words, so the next change starts a new one
let playing; // the timer of the example's next word
let resting; // the timer that finishes the last word

export function startPunctuation({ punctuation, translation }) {
  byId("speech-models").append(`Model: ${[punctuation, translation].filter(Boolean).join(", ")}.`);
  const onUser = (id, type, act) =>
    byId(id).addEventListener(type, () => {
      clearTimeout(playing);
      act();
    });
  onUser("speech", "input", () => sendSpeech({ more: true }));
  onUser("speech-form", "submit", () => sendSpeech({ more: false }));
  onUser("clear", "click", () => write(""));
  onUser("play", "click", () => play(EXAMPLE.split(" "), 0));
}

function write(text) {
  byId("speech").value = text;
  sendSpeech({ more: true });
}

function play(words, count) {
  if (count > words.length) return sendSpeech({ more: false });
  write(words.slice(0, count).join(" "));
  playing = setTimeout(play, WORD_MILLISECONDS, words, count + 1);
}

// Brings the stream up to date with the box. Without `more`, the speech ends.
function sendSpeech({ more, isTyping = more }) {
  clearTimeout(resting);
  const text = byId("speech").value;
  const words = text.match(/\S+/g) ?? [];
  const isEdited = sent.some((word, index) => word !== words[index]);
  if (hasFailed || isEdited || !words.length) reset();
  if (!words.length) return;
  stream ??= openStream({ onMessage, onClose });

  const finished = isTyping && /\S/.test(text.at(-1)) ? words.length - 1 : words.length;
  while (sent.length < finished) {
    const chunk = words.slice(sent.length, Math.min(finished, sent.length + CHUNK_WORDS));
    stream.send({ seq: seq++, columns: chunk.map(columnOf), more: true });
    sent.push(...chunk);
  }
  if (more) stream.send({ seq, columns: words.slice(sent.length).map(columnOf), partial: true });
  else stream.send({ flush: seq - 1 });
  // The server ends an idle stream, and would do so without a word that is only a partial.
  if (isTyping) resting = setTimeout(sendSpeech, REST_MILLISECONDS, { more, isTyping: false });
}

function reset() {
  stream?.close();
  [stream, sent, seq, hasFailed] = [null, [], 0, false];
  for (const id of ["sentences", "held", "speech-error"]) byId(id).replaceChildren();
}

// In `two|to|too`, each alternative is half as likely as the one before it.
function columnOf(word) {
  const alternatives = word.split("|");
  const total = 1 - 0.5 ** alternatives.length;
  return { arcs: alternatives.map((each, rank) => [each, 0.5 ** (rank + 1) / total]) };
}

function onMessage(message) {
  if (message.error) fail(message.error);
  else if (message.partial) byId("held").textContent = message.text;
  else if (message.columns) showSentence(message);
  else showTranslation(message);
}

function fail(error) {
  hasFailed = true;
  clearTimeout(resting);
  showError("speech-error", error);
}

// A refusal, such as of one stream too many, comes just before the close and says more.
function onClose() {
  if (!hasFailed) fail({ message: "The stream has closed. Press Enter to try again." });
}

const idOf = ({ seq, column }) => `sentence-${seq}-${column}`;

function showSentence(sentence) {
  const network = sausage({ digits: 2, columns: sentence.columns.map(drawable) }, false);
  network.ariaLive = "off"; // a screen reader announces the sentence, and not each arc
  const text = html("p", { class: "said", dir: "auto" }, sentence.text);
  byId("sentences").append(html("li", { id: idOf(sentence) }, text, network));
  byId("held").replaceChildren();
}

function showTranslation(translation) {
  const text = html("p", { class: "translation", dir: "auto" }, translation.text);
  byId(idOf(translation)).querySelector(".said").after(text);
}

// A message's column, in the form that `sausage` takes.
function drawable({ arcs, punctuation }) {
  const likeliest = arcs.toSorted((a, b) => b[1] - a[1]).slice(0, LANES.length);
  return punctuation ? { marks: likeliest } : [likeliest, arcs.length - likeliest.length];
}
