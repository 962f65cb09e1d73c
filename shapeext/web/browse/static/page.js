// Names and labels reach the page only through textContent and title, so that they stay text.
import { address, ask as askServer } from "/shared/server.js";
import { exportList, groupSection } from "./review.js";

const main = document.querySelector("main");
const status = document.querySelector("#status");
const more = document.querySelector("#more");
const upload = document.querySelector("#upload");
const exporter = document.querySelector("#export");
let view = new AbortController();

function say(text, isError = false) {
  status.textContent = text;
  status.classList.toggle("error", isError);
}

function ask(path, options) {
  return askServer(path, { ...options, signal: view.signal });
}

function report(error) {
  if (error.name !== "AbortError") say(error.message, true);
}

// Replaces the view, and drops the answers that the old one still waits for.
function show(fill, waiting) {
  view.abort();
  view = new AbortController();
  main.replaceChildren();
  more.hidden = exporter.hidden = true;
  say(waiting);
  fill().catch(report);
}

function append(tag, properties) {
  return main.appendChild(Object.assign(document.createElement(tag), properties));
}

function card({ id, key, source, note, spectrum }, querySpectrum = []) {
  const element = document.querySelector("#card").content.firstElementChild.cloneNode(true);
  if (id) element.href = `#search/${id}`;
  if (id || source) element.querySelector("img").src = source ?? address(`/images/${id}`);
  element.title = key;
  element.querySelector(".name").textContent = key.split(/[\\/]/).pop();
  element.querySelector(".note").textContent = note ?? key.split(/[\\/]/).at(-2) ?? "";
  if (spectrum) {
    const top = Math.max(1e-9, ...spectrum, ...querySpectrum);
    const points = (bins) => bins.map((share, bin) => `${bin},${30 - (29 * share) / top}`).join(" ");
    element.querySelector("polygon").setAttribute("points", `0,30 ${points(querySpectrum)} 100,30`);
    element.querySelector("polyline").setAttribute("points", points(spectrum));
  } else {
    element.querySelector("svg").remove();
  }
  return element;
}

function offerMore(shown, total, fill) {
  more.hidden = shown >= total;
  more.onclick = () => {
    more.hidden = true;
    fill(shown).catch(report);
  };
}

async function listImages(start = 0) {
  const { total, entries } = await ask(`/entries/${start}`);
  (main.firstChild ?? append("div", { className: "cards" })).append(...entries.map((entry) => card(entry)));
  say(`${start + entries.length} of ${total} images`);
  offerMore(start + entries.length, total, listImages);
}

async function listDuplicates(kind, start = 0) {
  const { total, groups } = await ask(`/duplicates/${kind}/${start}`);
  main.append(...groups.map((members) => groupSection(kind, members, card)));
  say(`Groups: ${total}. Nothing is deleted here: the exported list says what you keep.`);
  exporter.hidden = !total;
  exporter.onclick = () => exportList(kind).catch(report);
  offerMore(start + groups.length, total, (shown) => listDuplicates(kind, shown));
}

async function listHits(query, url, options) {
  const { spectrum, hits } = await ask(url, options);
  const first = card({ ...query, note: "query", spectrum }, spectrum);
  first.classList.add("query");
  const cards = hits.map((hit, rank) => {
    const note = `${rank + 1}. distance ${hit.distance.toFixed(3)} ${hit.label ?? ""}`;
    return card({ ...hit, note }, spectrum);
  });
  append("div", { className: "cards hits" }).append(first, ...cards);
  say(hits.length ? "Nearest first. Each shape spectrum runs from cup to dome, over the query's in grey."
                  : "Nothing matches: the image is blank, or the index is empty.");
}

function searchFile(file) {
  if (!file) return;
  const body = new FormData();
  body.append("image", file);
  history.pushState(null, "", "#upload");
  const query = { key: file.name, source: URL.createObjectURL(file) };
  show(() => listHits(query, "/search", { method: "POST", body }), "Searching…");
}

function route() {
  const [, id] = location.hash.match(/^#search\/([0-9a-f]+)$/) ?? [];
  if (id) {
    const key = new TextDecoder().decode(Uint8Array.from(id.match(/../g), (pair) => parseInt(pair, 16)));
    show(() => listHits({ id, key }, `/search/${id}`), "Searching…");
  } else if (["#copies", "#edits"].includes(location.hash)) {
    show(() => listDuplicates(location.hash.slice(1)), "Comparing the images…");
  } else {
    show(listImages, "Loading…");
  }
}

upload.onchange = () => {
  searchFile(upload.files[0]);
  upload.value = "";
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  searchFile(event.dataTransfer.files[0]);
};
window.onhashchange = route;
route();
