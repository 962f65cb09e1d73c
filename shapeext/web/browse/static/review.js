// Groups of duplicates: what to keep, a closer look at each pair, and the exported list.
import { address } from "/shared/server.js";

const dialog = document.querySelector("#pair");
const choices = { copies: new Map(), edits: new Map() }; // row -> whether it is kept, where the user chose
const RELATIONS = { keep: "first", copy: "copy", edit: "edit", signature: "same signature" };

function byteCount(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function facts({ width, height, bytes }) {
  return bytes ? `${width} × ${height}, ${byteCount(bytes)}` : "no file";
}

function relation(member) {
  return [RELATIONS[member.relation], member.changes].filter(Boolean).join(": ");
}

function showPair(kind, first, member) {
  dialog.querySelector("h2").textContent = relation(member);
  const count = member.differences.length;
  dialog.querySelector("p").textContent =
    member.relation === "copy" ? "It shows nothing that the first lacks."
                               : `Places that differ: ${count}. Deleting it loses the edit.`;
  dialog.querySelectorAll("figure").forEach((figure, side) => {
    const shown = side ? member : first;
    figure.querySelector("figcaption").textContent = `${shown.key} (${facts(shown)})`;
    const svg = figure.querySelector("svg");
    svg.setAttribute("viewBox", `0 0 ${member.width} ${member.height}`);
    const shape = (tag, attributes) => {
      const element = document.createElementNS(svg.namespaceURI, tag);
      Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
      return element;
    };
    const href = address(`/pair/${kind}/${member.row}/${side ? "member" : "first"}`);
    svg.replaceChildren(
      shape("image", { href, width: member.width, height: member.height, preserveAspectRatio: "none" }),
      ...member.differences.map(([x, y, right, bottom]) => shape("rect", { x, y, width: right - x, height: bottom - y })),
    );
  });
  dialog.showModal();
}

// `card` makes the link to a picture that every view shares.
export function groupSection(kind, members, card) {
  const section = document.querySelector("#group").content.firstElementChild.cloneNode(true);
  section.querySelector("h2").textContent = `Group ${members[0].group}: ${members.length} images`;
  const boxes = members.map((member, place) => {
    const element = document.querySelector("#member").content.firstElementChild.cloneNode(true);
    element.prepend(card(member));
    element.querySelector(".facts").textContent = facts(member);
    element.querySelector(".relation").textContent = relation(member);
    const [box, compare] = [element.querySelector("input"), element.querySelector("button")];
    box.checked = choices[kind].get(member.row) ?? member.relation !== "copy";
    box.disabled = !member.bytes;
    box.onchange = () => {
      if (!boxes.some((other) => other.checked && !other.disabled)) box.checked = true;
      choices[kind].set(member.row, box.checked);
      section.querySelector(".warning").hidden = boxes[0].checked;
    };
    compare.hidden = !place || !member.bytes;
    compare.onclick = () => showPair(kind, members[0], member);
    section.querySelector(".cards").append(element);
    return box;
  });
  section.querySelector(".warning").hidden = boxes[0].checked;
  return section;
}

export async function exportList(kind) {
  const rows = (kept) => [...choices[kind]].filter(([, chosen]) => chosen === kept).map(([row]) => row);
  const response = await fetch(address(`/export/${kind}`), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ keep: rows(true), delete: rows(false) }),
  });
  if (!response.ok) throw new Error((await response.json()).error);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: `${kind}.csv` }).click();
}

dialog.querySelector("input").onchange = (event) => dialog.classList.toggle("overlaid", event.target.checked);
