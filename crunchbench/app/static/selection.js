// The forms that set the selection. They must say what the address does, as the answers do.

export function showOptionsThatApply(within) {
  for (const fields of within.querySelectorAll("[data-not-for]")) {
    fields.hidden = fields.disabled = JSON.parse(fields.dataset.notFor).includes(fields.form.elements.by.value);
  }
}

document.addEventListener("input", ({ target }) => target.form && showOptionsThatApply(target.form));

// After Back, a browser brings back what was last chosen in a form, which is the next page's question.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return; // on a page that is loaded afresh, autocomplete="off" prevents it
  for (const form of document.querySelectorAll("form.selecting")) {
    form.reset();
    delete form.dataset.touched;
    showOptionsThatApply(form);
  }
});
