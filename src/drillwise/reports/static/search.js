// Finds trainees in the list that the page carries. Their text is only ever set as text.
const box = document.getElementById("search");
const panel = document.getElementById("found");
const MOST = 50;
let people;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function everyone() {
  const { texts, people } = JSON.parse(panel.querySelector("script").textContent);
  return people
    .map(([id, name, rank, ...places]) => {
      const [unit, subject, page, chance, ...plan] = places.map((place) => texts[place]);
      const key = folded(`${id} ${name} ${unit}`);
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
  const phrase = folded(box.value).trim();
  panel.hidden = !phrase;
  if (!phrase) return;
  people ??= everyone();
  const words = phrase.split(/\s+/);
  // The phrase comes first, or "Company 03" would also find T0311 of Company 12.
  let found = people.filter(({ key }) => key.includes(phrase));
  if (!found.length) found = people.filter(({ key }) => words.every((word) => key.includes(word)));
  const status = panel.querySelector("[role=status]");
  const message = status.dataset[found.length > MOST ? "many" : found.length ? "some" : "none"];
  status.textContent = message.replace("{n}", found.length.toLocaleString("en"));
  panel.querySelector("table").hidden = !found.length;
  panel.querySelector("tbody").replaceChildren(...found.slice(0, MOST).map(row));
});
