// Uses the pages that browser_interop_test.go wrote. With SCREENSHOTS set to a folder, it saves how each test ends.
const assert = require("node:assert/strict");
const { test, before, after } = require("node:test");
const { launch, address } = require("./chromium.cjs");

const phone = { viewport: { width: 360, height: 740 } };

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

// visit tests one page, which must meanwhile make no request, open no dialog and log no error.
function visit(title, name, options, use) {
  test(`${name}: ${title}`, async (t) => {
    const page = await browser.newPage(options);
    t.after(() => page.close());
    page.setDefaultTimeout(120_000);
    const events = [];
    page.on("request", (request) => events.push(request.url()));
    page.on("console", (message) => events.push(message.text()));
    page.on("pageerror", (error) => events.push(error.message));
    page.on("dialog", (dialog) => events.push("a dialog") && dialog.dismiss());
    await page.goto(address(name));
    await use(page);
    assert.deepEqual([...new Set(events.map((event) => event.split(/[?#]/)[0]))], [address(name)]);
    if (process.env.SCREENSHOTS) {
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${t.name.replace(/\W+/g, "-")}.png` });
    }
  });
}

const shown = (page, selector) => page.locator(`${selector}:visible`).allInnerTexts();
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
const panel = (page) => page.locator(".panel:visible").innerText();

async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
  }
}

async function closePanel(page) {
  await press(page, "Escape");
  await page.locator(".picture a:focus").waitFor();
}

visit("the fleet comes first, and each finding has its evidence", "fleet", {}, async (page) => {
  assert.deepEqual(await shown(page, ".fleet .status"), ["failed", "unreachable (start)", "passed"]);
  assert.match((await shown(page, ".cause"))[0], /add_note[^]*skill\.md:3/);
  const narrowed = page.locator(".cause", { hasText: "no longer accepts" });
  await page.getByRole("button").click();
  assert.match(await narrowed.innerText(), /now refused: .*"sort":"relevance"/);
  const old = await narrowed.locator(".old").boundingBox();
  const next = await narrowed.locator(".new").boundingBox();
  assert.ok(old.y === next.y && old.x < next.x);
});

visit("filters work by keyboard", "fleet", {}, async (page) => {
  const labels = async () => [...new Set(await shown(page, ".label"))];
  const before = await labels();
  assert.equal(before[0], "breaking");
  await press(page, "Tab", "Tab", "Tab", "Tab", "Tab", "Tab", "Space"); // a break, the table, its three links, a severity
  assert.deepEqual(await labels(), before.slice(1));
  await press(page, "Space");

  await page.getByLabel("Tool").focus();
  await page.keyboard.type("UPDATE");
  await press(page, "Enter");
  const newText = "update_note new text in the description of workspace";
  assert.deepEqual(await shown(page, ".finding > summary"), ["update_note", newText]);
  assert.match(await page.locator("output").innerText(), /^2 of \d+ shown$/);
  await page.getByLabel("Tool").fill("");

  await press(page, "Shift+Tab", "End");
  assert.deepEqual(await shown(page, "h2"), ["steady 1.3.0"]);
  await page.getByRole("link", { name: "down" }).press("Enter");
  assert.equal((await shown(page, "h2")).length, 3);

  await page.getByRole("button").press("Enter");
  assert.equal(await page.locator(".causes details:not([open])").count(), 0);
  await press(page, "Enter");
  assert.deepEqual(await shown(page, ".sides"), []);
});

// follow loads the page's address afresh, as someone does who was sent it.
async function follow(page, link = page.url()) {
  await page.goto("about:blank");
  await page.goto(link);
}

const inView = (element) => {
  const box = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
};

visit("a link keeps the filters, and none hides a server that is down", "fleet", {}, async (page) => {
  await page.getByRole("checkbox", { name: "breaking" }).uncheck();
  await page.getByLabel("Tool").fill("search");
  const before = await shown(page, ".cause");
  await follow(page);
  assert.deepEqual(await shown(page, ".cause"), before);
  assert.equal(await page.getByLabel("Tool").inputValue(), "search");
  assert.match((await shown(page, "h2")).join(), /down/);
});

visit("a link leads to a finding, though it is folded or filtered out", "fleet", {}, async (page) => {
  const anchor = await page.locator(".finding").last().getAttribute("id");
  assert.match(anchor, /^drifted--[0-9a-f]{12}$/);
  await follow(page, `${address("fleet")}?tool=nothing#${anchor}`);
  assert.ok(await page.locator(":target .id").evaluate(inView));
  await page.getByRole("navigation").getByRole("link", { name: /skill\.md:3/ }).click();
  assert.match(await page.locator(":target").innerText(), /skill\.md:3/);
});

visit("a renamed tool goes by both names, and an exact one comes first", "renamed-diff", {}, async (page) => {
  await page.getByLabel("Tool").fill("fetch_note");
  const tools = await page.locator(".finding:visible").evaluateAll((all) => all.map((f) => f.dataset.tool));
  assert.deepEqual([...new Set(tools)], ["get_note", "fetch_note_list"]);
});

visit("a renamed tool is found by its break", "renamed-history", {}, async (page) => {
  await follow(page, `${address("renamed-history")}?hide=pinned&hide=renamed&tool=fetch_note`);
  assert.match((await shown(page, ".picture tbody th")).join(), /^fetch_note\s+was get_note,fetch_note_list$/);
});

visit("a linked change is clear of its panel, and easy to tap", "large", phone, async (page) => {
  await follow(page, `${address("large")}#version--50.0.0--read_498`);
  const sign = page.locator("[aria-current]");
  assert.ok(await sign.evaluate(inView));
  const tapped = await sign.evaluate((link) => {
    const box = link.getBoundingClientRect();
    return document.elementFromPoint(box.x + box.width / 2 - 20, box.y + box.height / 2 - 20) === link;
  });
  assert.ok(tapped);
});

visit("arrow keys reach a change, and Escape returns", "history", {}, async (page) => {
  assert.match(await panel(page), /^2\.0\.0.*2 breaking/);
  await page.getByLabel("Tool", { exact: true }).focus();
  await press(page, "Tab");
  assert.equal(await focused(page), "2.0.0");
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown");
  assert.equal(await focused(page), "list_notes changed in 1.4.0");
  await press(page, "ArrowDown", "Enter");
  await page.locator("[aria-current]").waitFor();
  assert.match(await panel(page), /search_notes broken in 2\.0\.0[^]*"sort":"relevance"/);
  await closePanel(page);
  assert.equal(await focused(page), "search_notes broken in 2.0.0");
  await press(page, "Home");
  assert.equal(await focused(page), "search_notes pinned in 1.3.0");
});

visit("the legend filters, and its signs need no colour", "history", {}, async (page) => {
  assert.equal(new Set(await shown(page, ".filters .sign")).size, 7);
  assert.deepEqual(await page.locator(".plot text").allTextContents(), ["559", "636", "736"]);
  await page.getByRole("checkbox", { name: "pinned" }).uncheck();
  await page.getByRole("checkbox", { name: "broken" }).uncheck();
  assert.deepEqual(await shown(page, ".picture tbody th"), ["list_notes", "archive_note"]);
  await page.getByLabel("Tool", { exact: true }).fill("arch");
  assert.deepEqual(await shown(page, ".picture tbody th"), ["archive_note"]);
});

visit("a click shows a change without the script", "history", { javaScriptEnabled: false }, async (page) => {
  await page.getByLabel("archive_note added in 1.4.0").click();
  assert.match(await panel(page), /Mark a note as archived/);
});

// readability runs in the page. It returns the page's luminance, and the texts whose contrast is below WCAG's 4.5.
function readability() {
  const luminance = (color) => {
    const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = color.match(/[\d.]+/g).map((c) => linear(c / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const background = (element) => {
    const color = getComputedStyle(element).backgroundColor;
    return color === "rgba(0, 0, 0, 0)" ? background(element.parentElement) : luminance(color);
  };
  const isFaint = (element) => {
    const pair = [luminance(getComputedStyle(element).color) + 0.05, background(element) + 0.05];
    return Math.max(...pair) / Math.min(...pair) < 4.5;
  };
  const faint = [...document.querySelectorAll("body *")].filter(isFaint);
  return { paper: background(document.body), faint: faint.map((element) => element.outerHTML.slice(0, 80)) };
}

for (const name of ["fleet", "history"]) {
  visit("text is legible in light and dark", name, {}, async (page) => {
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const { paper, faint } = await page.evaluate(readability);
      assert.equal(paper < 0.5, colorScheme === "dark");
      assert.deepEqual(faint, []);
    }
  });
}

async function assertFits(page) {
  const overflows = (selector) => [...document.querySelectorAll(selector)].some((e) => e.scrollWidth > e.clientWidth);
  assert.equal(await page.evaluate(overflows, "html, aside"), false);
}

visit("it fits a phone", "fleet", phone, async (page) => {
  await page.getByRole("button").click();
  await assertFits(page);
});

visit("it fits a phone", "history", phone, async (page) => {
  await page.getByLabel("search_notes broken in 2.0.0").click();
  assert.match(await panel(page), /relevance/);
  await assertFits(page);
});

async function assertInert(page) {
  const text = await page.locator("main").innerText();
  assert.ok(text.includes(process.env.HOSTILE + "<U+202E>www"));
  assert.equal(await page.locator("script, img, style").count(), 2);
  await assertFits(page);
}

visit("a server's text stays text", "hostile-diff", phone, async (page) => {
  await page.getByRole("button").click();
  await assertInert(page);
  await page.getByLabel("Tool").fill(process.env.HOSTILE);
  assert.notDeepEqual(await shown(page, ".cause"), []);
});

visit("a server's text stays text", "hostile-history", phone, async (page) => {
  await page.getByLabel(`${process.env.HOSTILE} broken in 2.0.0`).click();
  await assertInert(page);
});

test("the policy stops markup that a fault might let in", async () => {
  const page = await browser.newPage();
  await page.goto(address("history"));
  const violated = await page.evaluate(() => {
    const directives = new Set();
    return new Promise((resolve) => {
      setTimeout(() => resolve([...directives]), 60_000);
      document.addEventListener("securitypolicyviolation", (event) => {
        if (directives.add(event.effectiveDirective).size === 3) {
          resolve([...directives].sort());
        }
      });
      document.body.insertAdjacentHTML("beforeend", `<img src="/probe" onerror="alert(1)">`);
      fetch("/probe").catch(() => {});
    });
  });
  assert.deepEqual(violated, ["connect-src", "img-src", "script-src-attr"]);
});

visit("500 tools by 50 versions", "large", {}, async (page) => {
  assert.equal(await page.locator(".picture tbody td").count(), 500 * 50);
  await page.locator(`[aria-label="read_498 broken in 50.0.0"]`).click();
  await page.locator("[aria-current]").waitFor();
  assert.match(await page.locator(":target").innerText(), /"id" is now required/);
  assert.ok(await page.locator(".versions th").last().evaluate(inView), "the versions stay in view");
  assert.ok(await page.locator("tr:has([aria-current]) th").evaluate(inView), "the names stay in view");
  await closePanel(page);
  await press(page, "Home", "PageUp");
  assert.equal(await focused(page), "read_478 pinned in 1.0.0");
  assert.ok(await page.locator(":focus").evaluate(inView), "nothing covers the focus");
  await page.locator("[name=tool]").fill("read_25");
  assert.equal(await page.locator("output").innerText(), "10 of 500 shown");
  await page.locator("[name=tool]").fill("");
  await page.setViewportSize(phone.viewport);
  await assertFits(page);
  await page.setViewportSize({ width: 1440, height: 800 });
});
