// The page is complete without this: it adds a search box, and opens the definitions for printing.
const search = document.getElementById("search");
search.hidden = false;
search.addEventListener("input", () => {
  const wanted = search.value.toLowerCase();
  for (const claim of document.querySelectorAll("article")) {
    claim.hidden = !claim.textContent.toLowerCase().includes(wanted);
  }
});
addEventListener("beforeprint", () => {
  for (const definitions of document.querySelectorAll("details:not(.repeat)")) definitions.open = true;
});
