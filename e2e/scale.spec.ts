import type { Page } from "@playwright/test";
import { daysAgo, expect, test } from "./support";

/** Returns a way to ask for the size of the largest page or answer that the server has sent. */
function watchResponses(page: Page): () => Promise<number> {
  const sizes: Promise<number>[] = [];
  page.on("requestfinished", (request) => {
    if (/\/(app|turn)\//.test(request.url())) {
      sizes.push(request.sizes().then(({ responseBodySize }) => responseBodySize, () => 0));
    }
  });
  return async () => {
    expect(sizes).not.toHaveLength(0);
    return Math.max(...(await Promise.all(sizes)));
  };
}

test("the list scrolls to the end of 100,000 turns with a bounded DOM", async ({ app, recall }) => {
  test.setTimeout(400_000);
  for (let file = 0; file < 200; file++) {
    const session = recall.session(`/work/project-${file % 5}`, daysAgo(300 - file));
    for (let turn = 1; turn <= 500; turn++) session.prompt(`Prompt ${file * 500 + turn}`);
    session.save();
  }
  await test.step("import", () => recall.start());
  await app.open(recall);
  await expect(app.count).toHaveText("100,000 turns");
  await expect(app.headlines.first()).toHaveText("Prompt 100000");

  for (const [share, prompt] of [[0.5, "Prompt 50000"], [1, "Prompt 1"]] as const) {
    await app.list.evaluate((list, share) => list.scrollTo(0, list.scrollHeight * share), share);
    await expect(app.headlines.getByText(prompt, { exact: true })).toBeInViewport();
    expect(await app.rows.count()).toBeLessThanOrEqual(100);
    expect((await app.size()).elements).toBeLessThan(2000);
  }
  await app.rows.last().click();
  await expect(app.prompt).toHaveText("Prompt 1");
});

test("a turn of 700 segments opens without its tool bodies", async ({ app, page, recall }) => {
  const session = recall.session().prompt("Check every module");
  for (let round = 1; round <= 100; round++) {
    for (const part of "abc") {
      session.tool("Bash", { command: `check ${round}${part}` }, `report ${round}${part}\n${"all is well\n".repeat(500)}`);
    }
    session.say(`Module ${round} is fine.`);
  }
  session.save();
  await recall.start();
  const largest = watchResponses(page);
  await app.open(recall);
  await app.read("Check every module");

  await expect(app.reader.locator(".run")).toHaveCount(100);
  await expect(app.reader).not.toContainText("all is well");
  await app.reader.locator(".run > summary").last().click();
  await expect(await app.openStep("check 100c")).toContainText("report 100c");
  expect((await app.size()).elements).toBeLessThan(8000);
  expect(await largest()).toBeLessThan(300_000);
});

test("a 60,000-line paste is shown a part at a time, and copied whole", async ({ app, page, recall }) => {
  const lines = Array.from({ length: 60_000 }, (_, line) => `entry ${line + 1} of the pasted log`);
  const paste = `Explain this log\n${lines.join("\n")}`;
  recall.session().turn(paste, "The disk was full.").save();
  await recall.start();
  const largest = watchResponses(page);
  await app.open(recall);
  await app.read("Explain this log");

  await expect(app.reader.getByText("The disk was full.")).toBeInViewport();
  await app.prompt.getByRole("link", { name: "Show more" }).click();
  await expect(app.prompt).toContainText("entry 100 of");
  await app.link("Next part").click();
  await expect(app.link("Previous part")).toBeVisible();
  await expect(app.prompt).not.toContainText("entry 100 of");
  expect((await app.size()).characters).toBeLessThan(300_000);
  expect(await largest()).toBeLessThan(400_000);

  await app.button("Copy").click();
  await expect.poll(async () => (await app.clipboard()) === paste).toBe(true);
});

test("a 20 MB result is shown a part at a time, and a match at its end is reached", async ({ app, page, recall }) => {
  const result = `first line\n${`${"0123456789".repeat(10)}\n`.repeat(200_000)}closing zeppelin`;
  recall.session().prompt("Dump the table").tool("Bash", { command: "dump orders" }, result).say("Dumped.").save();
  await recall.start();
  const largest = watchResponses(page);
  await app.open(recall);
  await app.read("Dump the table");

  await expect(app.step("dump orders").locator(".size")).toHaveText(/^(19|20)(\.\d)? MB$/);
  await expect(await app.openStep("dump orders")).toContainText("first line");
  await expect(app.link("Next part")).toBeVisible();
  expect((await app.size()).characters).toBeLessThan(300_000);

  await page.getByRole("searchbox", { name: "Find here" }).fill("zeppelin");
  await expect(app.reader.locator("mark")).toBeInViewport({ timeout: 60_000 });
  expect((await app.size()).characters).toBeLessThan(300_000);
  expect(await largest()).toBeLessThan(400_000);
});
