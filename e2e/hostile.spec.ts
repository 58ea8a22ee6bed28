import type { Page } from "@playwright/test";
import { expect, test } from "./support";

// Nothing listens on port 1, and browsers refuse it, so even a failing test sends nothing anywhere.
const REMOTE = "http://127.0.0.1:1/x.png";
const MARKUP = `"><script>alert(1)</script><img src=x onerror=alert(1)>`;
const HOSTILE = [
  MARKUP,
  `<iframe src="${REMOTE}"></iframe><svg onload=alert(1)></svg></script><!--`,
  `[press](javascript:alert(1)) [again](JaVaScRiPt:alert(1)) <javascript:alert(1)> ![pixel](${REMOTE})`,
  "\u001b]8;;javascript:alert(1)\u0007link\u001b]8;;\u0007 \u001b[2J\u001b[31mred\u001b[0m needle",
].join("\n\n");

/** The policy would stop most of these from running, so look for the elements themselves. */
async function expectInert(page: Page): Promise<void> {
  const live = "script, img, iframe, [onerror], [onload], [href^='javascript:' i]";
  await expect(page.locator(".app").locator(live)).toHaveCount(0);
}

test.beforeEach(async ({ recall }) => {
  recall
    .session(`/work/"><img src=x onerror=alert(1)>`)
    .prompt(HOSTILE)
    .say(HOSTILE)
    .tool(MARKUP, { [MARKUP]: HOSTILE }, HOSTILE)
    .tool("Edit", { file_path: `/work/${MARKUP}`, old_string: "old", new_string: HOSTILE }, "ok")
    .say(`\`\`\`${MARKUP}\n${HOSTILE}\n\`\`\``)
    .title(MARKUP)
    .save();
  await recall.start();
});

test("markup in a prompt, response, tool, title or path stays text", async ({ app, page, recall }) => {
  await app.open(recall);
  await expect(app.place(`"><img src=x onerror=alert(1)>`)).toBeVisible();
  await app.read(MARKUP);
  // The browser draws the turn first, and the server after the reload.
  for (const isReloaded of [false, true]) {
    if (isReloaded) await app.reload();
    await expect(app.reader.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
    await expect(page).toHaveTitle(`${MARKUP} · Recall`);
    await expect(app.reader.locator(".passage").first()).toContainText(MARKUP);
    const steps = app.reader.locator(".step");
    await expect(steps.locator(".name")).toHaveText([MARKUP, "Edit"]);
    for (const step of await steps.all()) {
      await step.locator("summary").click();
      await expect(step.locator(".step-body")).toContainText(MARKUP);
    }
    await expectInert(page);
  }
});

test("escape codes reach neither the list nor the reader", async ({ app, page, recall }) => {
  await app.open(recall, "/?q=needle");
  await app.read(MARKUP);
  await app.reader.locator(".step > summary").first().click();
  await expect(app.reader.locator(".output")).toContainText("red needle");
  expect(await page.locator(".app").innerText()).not.toContain("\u001b");
});

test("markup in a search, a snippet or an outline stays text", async ({ app, page, recall }) => {
  await app.open(recall, `/?q=${encodeURIComponent(MARKUP)}`);
  await expect(app.search).toHaveValue(MARKUP);
  await app.search.fill("onerror");
  await expect(app.rows.locator("mark").first()).toHaveText("onerror");
  await app.read(MARKUP);
  await app.link("Whole session").click();
  await expect(app.reader.locator(".outline li")).toContainText(MARKUP);
  await expectInert(page);
});

test("markup in a tag, a note or an alias stays text", async ({ app, page, recall }) => {
  const tag = `"><img/src=x/onerror=alert(1)>`;
  await app.open(recall);
  await app.read(MARKUP);
  await app.write("Tag", tag);
  await app.write("Note", HOSTILE);
  await expect(app.reader.locator(".tag")).toHaveText(`#${tag}`);
  await expect(app.reader.locator(".note")).toContainText(MARKUP);
  await expectInert(page);

  await app.link("Organise").click();
  await app.rename(`"><img src=x onerror=alert(1)>`, MARKUP);
  await app.place(MARKUP).waitFor();
  await expectInert(page);
  await app.reload();
  await expectInert(page);
  await app.place(`#${tag}`).click();
  await expect(app.link(`Clear the filter #${tag}`)).toBeVisible();
  await expect(app.rows).toContainText([MARKUP]);
  await expectInert(page);
});
