// Finds trainees in the list that the page carries. Their text is only ever set as text.
const box = document.getElementById("search");
const panel = document.getElementById("found");
const MOST = 50;
let people;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const spaced = (text) => ` ${folded(text).replace(/0*([0-9]+)/g, " $1 ")} `.replace(/[^\p{L}\p{N}]+/gu, " ");

// As in searching.py: the phrase, or else all its words, or else part of an id.
function matching(query) {
  const words = spaced(query).match(/[^ ]+/g) ?? [];
  const has = (key, phrase) => key.includes(phrase.replace(/^(?=[0-9])|(?<=[0-9])$/g, " "));
  const tests = [
    ({ key }) => has(key, words.join(" ")),
    ({ key }) => words.every((word) => has(key, word)),
    ({ id }) => folded(id).includes(folded(query)),
  ];
  const found = tests.slice(words.length ? 0 : -1).map((test) => people.filter(test));
  return found.find((some) => some.length) ?? [];
}

function everyone() {
  const { texts, people } = JSON.parse(panel.querySelector("script").textContent);
  return people
    .map(([id, name, rank, ...places]) => {
      const [unit, subject, page, chance, ...plan] = places.map((place) => texts[place]);
      const key = [id, name, unit].map(spaced).join("|");
      return { id, name, rank, unit, subject, page, chance, plan, key };
    })
    .sort((a, b) => (a.rank ?? people.length) - (b.rank ?? people.length));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function row({ id, name, rank, unit, subject, page, chance, plan }) {
  const link = element("a", { href: `${page}#t-${encodeURIComponent(id)}` }, name || id);
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, link, element("small", {}, name && id)),
    ...[unit, subject].map((text) => element("td", {}, text)),
    element("td", { className: "hours" }, ...plan.map((text) => element("span", {}, text))),
    ...[chance, rank ?? ""].map((text) => element("td", { className: "n" }, text)),
  );
}

box.addEventListener("input", () => {
  const query = box.value.trim();
  panel.hidden = !query;
  if (!query) return;
  people ??= everyone();
  const found = matching(query);
  const status = panel.querySelector("[role=status]");
  const message = status.dataset[found.length > MOST ? "many" : found.length ? "some" : "none"];
  status.textContent = message.replace("{n}", found.length.toLocaleString("en"));
  panel.querySelector("table").hidden = !found.length;
  panel.querySelector("tbody").replaceChildren(...found.slice(0, MOST).map(row));
});
