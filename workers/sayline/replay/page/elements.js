// Building a page: the report, which joins its scripts into one, or that of `sayline serve`.
// Users' text enters only through `append`, as text nodes, and is never parsed as markup.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Draws `items` into `parent` a batch at a time, as the end of those drawn comes near the screen.
// The first `atOnce` are drawn straight away, so that one of them can be scrolled to.
function lazily(parent, items, draw, batch, atOnce = 0) {
  const end = html("div", { class: "end" });
  const nearby = { rootMargin: "800px", scrollMargin: "800px" };
  let drawn = atOnce;
  const observer = new IntersectionObserver((entries) => {
    if (!entries.at(-1).isIntersecting) return;
    end.before(...items.slice(drawn, (drawn += batch)).map(draw));
    observer.disconnect();
    if (drawn < items.length) observer.observe(end);
    else end.remove();
  }, nearby);
  parent.replaceChildren();
  filled(parent, {}, [items.slice(0, atOnce).map(draw), end]);
  observer.observe(end);
  return parent;
}

const number = (value, digits = 0) => value.toLocaleString("en", { maximumFractionDigits: digits });

const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function duration(seconds) {
  if (seconds === null) return "";
  return seconds < 1 ? `${number(seconds * 1000, 1)} ms` : `${number(seconds, 2)} s`;
}

const badge = (side) => html("b", { class: `badge ${side.toLowerCase()}` }, side);
