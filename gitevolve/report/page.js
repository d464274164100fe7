// Puts the page together.

function drawHeaderAndFooter() {
  document.title = `${report.name}: gitevolve report`;
  byId("name").textContent = report.name;
  if (report.span.length) byId("span").textContent = `What this repository remembers, from ${report.span.join(" to ")}`;
  const madeAt = report.head && [" at ", makeCommit(report.head)];
  appendChildren(byId("made"), [`Made by gitevolve ${report.version} on ${report.made}`, madeAt]);
}

/** Make the header's links scroll without changing the address, which holds the search. */
function connectSectionLinks() {
  for (const link of document.querySelectorAll("nav a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      goToSection(link.hash.slice(1));
    });
  }
}

/** Offer the other theme. The system's holds until the reader picks it. */
function offerThemes() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;

  function isDark() {
    return dataset.theme ? dataset.theme === "dark" : prefersDark.matches;
  }
  function labelButton() {
    byId("theme").textContent = isDark() ? "Light" : "Dark";
  }

  byId("theme").addEventListener("click", () => {
    dataset.theme = isDark() ? "light" : "dark";
    labelButton();
  });
  prefersDark.addEventListener("change", labelButton);
  labelButton();
}

drawHeaderAndFooter();
connectSectionLinks();
offerThemes();
drawTotals();
drawOutcomes();
drawSignals();
drawFiles();
drawLessons();
drawProposals();
drawLibrary();
// Last, since it scrolls, and the page must have its height.
followAddress();
