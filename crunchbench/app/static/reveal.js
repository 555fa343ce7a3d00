// A link to a control opens whatever it is folded in, and puts the keyboard there.

import { appeared } from "./parts.js";

let sent; // the last form, whose own field of that name is the one to correct

function reveal(hash) {
  const name = hash.slice(1);
  const target = name && (sent?.elements.namedItem(name) ?? document.getElementById(name));
  if (!target) return false;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  const control = target.matches("form") ? target.querySelector("input:not([type=hidden]), select") : target;
  control?.focus({ preventScroll: true });
  target.scrollIntoView({ block: target.matches("input, select") ? "center" : "start" });
  return true;
}

document.addEventListener("submit", ({ target }) => (sent = target), true);

// Within a page nothing is loaded again, so the files that were chosen stay chosen.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a.advice");
  if (link?.pathname === location.pathname && !link.search && reveal(link.hash)) event.preventDefault();
});

if (location.hash && !reveal(location.hash)) {
  const found = new AbortController();
  appeared.addEventListener("part", () => reveal(location.hash) && found.abort(), { signal: found.signal });
}
