// The side panels. Labels and file names reach the page only as textContent or value, so that they stay text.
import { address } from "/shared/server.js";

export const $ = (selector, within = document) => within.querySelector(selector);
const clone = (name) => $(`template#${name}`).content.firstElementChild.cloneNode(true);

const CHOICES = {
  method: [["category", "alike (category)"], ["rigid", "identical (rigid)"]],
  rotation: [[false, "upright"], [true, "any angle"]],
  mirror: [[false, "no"], [true, "yes"]],
};

// Rows are kept while their labels stay the same, so that a slider or a name in use is not taken away.
export function showLabels(rows, on) {
  const list = $("#labels");
  if (JSON.stringify([...list.children].map((row) => row.label)) !== JSON.stringify(rows.map((row) => row.label))) {
    list.replaceChildren(...rows.map(({ label }, place) => labelRow(label, place, on)));
  }
  rows.forEach(({ colour, count, threshold, current, scores }, place) => {
    const row = list.children[place];
    row.style.setProperty("--colour", colour);
    if (current && !row.classList.contains("current")) row.scrollIntoView({ block: "nearest" });
    row.classList.toggle("current", current);
    showScores($(".scores", row), scores, colour);
    $(".count", row).value = count;
    Object.assign($(".threshold", row), { disabled: threshold === undefined, value: threshold ?? 0.5 });
    $(".level", row).value = threshold?.toFixed(2) ?? "";
  });
}

// A histogram over the slider shows where the true matches end and the rest begin.
function showScores(canvas, scores, colour) {
  const bins = new Array(50).fill(0);
  for (const score of scores) bins[Math.min(Math.floor(score * bins.length), bins.length - 1)] += 1;
  const [pen, width] = [canvas.getContext("2d"), canvas.width / bins.length];
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.fillStyle = colour;
  bins.forEach((count, bin) => pen.fillRect(bin * width, canvas.height, width - 1, -8 * Math.log2(1 + count)));
}

function labelRow(label, place, on) {
  const row = Object.assign(clone("label"), { label, onpointerdown: () => on.choose(label) });
  const [name, slider] = [$(".name", row), $(".threshold", row)];
  Object.assign($(".swatch", row), { textContent: place < 9 ? place + 1 : "", onclick: () => on.choose(label) });
  name.value = label;
  name.addEventListener("keydown", ({ key }) => key === "Enter" && name.blur());
  name.onchange = () => {
    const wanted = name.value;
    name.value = label;
    on.rename(label, wanted);
  };
  slider.oninput = () => on.slide(label, slider.valueAsNumber);
  slider.onchange = () => on.setThreshold(label, slider.valueAsNumber);
  slider.ondblclick = () => on.setThreshold(label, null);
  return row;
}

export function showSettings({ suggested, chosen }, choose) {
  for (const [name, choices] of Object.entries(CHOICES)) {
    const select = $(`select[name=${name}]`);
    const texts = [`auto: ${new Map(choices).get(suggested[name])}`, ...choices.map(([, text]) => text)];
    select.replaceChildren(...texts.map((text) => new Option(text)));
    select.selectedIndex = 1 + choices.findIndex(([value]) => value === chosen[name]);
    select.onchange = () => {
      choose(name, choices[select.selectedIndex - 1]?.[0] ?? null);
      select.blur();
    };
  }
}

export function showQuestions(questions, colourOf, on) {
  $("#questions").replaceChildren(...questions.map((question) => {
    const { image, box, label, score } = question;
    const card = clone("question");
    const [width, height] = [box[2] - box[0], box[3] - box[1]];
    const percent = 100 / 1.6 / Math.max(width, height); // the thumbnail has a margin of 0.3 on each side
    card.style.setProperty("--colour", colourOf(label));
    Object.assign($("i", card).style, { width: `${width * percent}%`, height: `${height * percent}%` });
    $("img", card).src = address(`/images/${image}/thumbnail?box=${box}`);
    $("span", card).textContent = `${label}? ${score.toFixed(2)}`;
    $(".picture", card).onclick = () => on.visit(question);
    $(".yes", card).onclick = () => on.answer(question, false);
    $(".no", card).onclick = () => on.answer(question, true);
    return card;
  }));
}

export function showRun(run, revision, names) {
  const current = run?.revision === revision;
  const results = current ? run.results : [];
  const [counts, errors] = ["number", "string"].map((type) => results.filter((each) => typeof each === type));
  const finished = current && results.length === run.total;
  $("#run").textContent = run?.running ? "Stop" : "Run all images";
  Object.assign($("progress"), { hidden: !run?.running, max: run?.total ?? 1, value: run?.results.length ?? 0 });
  $("#exports").hidden = !finished;
  const failed = errors.length ? ` ${errors.length} could not be searched: ${errors[0]}` : "";
  const total = counts.reduce((sum, count) => sum + count, 0);
  $("#summary").textContent = !run ? ""
    : current ? `${total} objects in ${counts.length} of ${run.total} images.${failed}`
    : "There are edits since the last run.";
  [...$("#images").options].forEach((option, place) => {
    const text = typeof results[place] === "number" ? `${names[place]} (${results[place]})` : names[place];
    if (option.text !== text) option.text = text;
  });
}

export async function download(path, name) {
  const response = await fetch(address(path));
  if (!response.ok) throw new Error((await response.json()).error);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
