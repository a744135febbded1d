// Calls to the server. Addresses are relative, so the page also works under a proxy's prefix.

let token = ""; // kept only here: never stored, and never put in an address

export function useToken(given) {
  token = given;
}

// GETs a route, or POSTs a message to it. Every failure comes back as `{error, status}`.
export async function call(route, message) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const post = message && {
    method: "POST",
    headers: { ...headers, "Content-Type": "application/json" },
    body: JSON.stringify(message),
  };
  const response = await fetch(route, post ?? { headers }).catch(() => null);
  if (!response) return { error: { message: "The server does not answer. Check that it runs." } };
  const { status } = response;
  const answer = await response.json().catch(() => null); // a proxy's error page is not JSON
  if (response.ok && answer) return answer;
  return { status, error: answer?.error ?? { message: `The server answered HTTP ${status}.` } };
}

// Opens a stream. Messages may be sent at once, and nothing is reported after `close`.
export function openStream({ onMessage, onClose }) {
  const address = new URL("v1/stream", location.href.replace(/^http/, "ws"));
  // A browser's WebSocket cannot set a header, so the token travels as a subprotocol.
  const protocols = token ? ["sayline", `bearer.${base64url(token)}`] : ["sayline"];
  const socket = new WebSocket(address, protocols);
  const opened = new Promise((resolve) => (socket.onopen = resolve));
  socket.onmessage = ({ data }) => onMessage(JSON.parse(data));
  socket.onclose = onClose;
  return {
    send: (message) => opened.then(() => socket.send(JSON.stringify(message))),
    close() {
      socket.onmessage = socket.onclose = null;
      opened.then(() => socket.close());
    },
  };
}

const base64url = (text) =>
  btoa(text).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

// Shows an error's code and message in an element. Without an error, it empties the element.
export function showError(id, error) {
  byId(id).replaceChildren();
  filled(byId(id), {}, [error?.code && [html("code", {}, error.code), " "], error?.message]);
}
