import { daysAgo, expect, test } from "./support";

test.describe("a scrolled list", () => {
  test.beforeEach(async ({ app, recall }) => {
    recall.session("/work/shop", daysAgo(5)).turns(300).save();
    await recall.start();
    await app.open(recall);
    await app.list.evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
    await expect(app.row("Prompt 147")).toBeInViewport();
  });

  test("stays put, with no pill, while older history is imported", async ({ app, page, recall }) => {
    const place = await app.row("Prompt 147").boundingBox();
    const older = recall.session("/work/shop", daysAgo(40));
    for (let turn = 0; turn < 120; turn++) older.turn("An older one");
    older.save();
    await expect(app.count).toHaveText("420 turns");
    expect(await app.row("Prompt 147").boundingBox()).toEqual(place);
    await expect(page.locator(".list .pill")).toBeHidden();
  });

  test("stays put through a delete and its undo", async ({ app, page }) => {
    await app.read("Prompt 145");
    const place = await app.row("Prompt 147").boundingBox();
    await app.button("Delete").click();
    await expect(app.row("Prompt 145")).toHaveCount(0);
    expect(await app.row("Prompt 147").boundingBox()).toEqual(place);
    await app.toast.getByRole("button", { name: "Undo" }).click();
    await expect(app.row("Prompt 145")).toBeVisible();
    expect(await app.row("Prompt 147").boundingBox()).toEqual(place);
    await expect(page.locator(".list .pill")).toBeHidden();
  });

  test("is where it was after Back and after a reload", async ({ app, page }) => {
    await app.read("Prompt 147");
    await app.place("Usage").click();
    await expect(app.list).toHaveCount(0);
    await page.goBack();
    await expect(app.row("Prompt 147")).toBeInViewport();
    await app.reload();
    await expect(app.row("Prompt 147")).toBeInViewport();
  });

  test("drops a deleted row from a search", async ({ app }) => {
    await app.search.fill("prompt");
    await expect(app.list).toHaveClass(/hits/);
    await app.list.evaluate((list) => list.scrollTo(0, 104 * 70));
    const row = app.list.locator('li[aria-posinset="73"] .row');
    const prompt = await row.locator(".headline").innerText();
    await row.click();
    await expect(app.prompt).toHaveText(prompt);
    await app.button("Delete").click();
    await expect(app.count).toHaveText("299 turns");
    await expect(app.headlines.getByText(prompt, { exact: true })).toHaveCount(0);
  });
});

test("memory's rows wait while the pointer is on them", async ({ app, recall }) => {
  recall.session().turns(6).save();
  recall.session().turn("The nightly invoice export hits a deadlock on the ledger table", "Lock accounts first.").save();
  recall.enableMemory();
  await recall.start();
  await recall.submit(recall.session(), "Why does the nightly invoice export deadlock on the ledger table?");
  await app.open(recall, "/audit");
  const titles = app.reader.locator(".injection .title");
  await titles.hover();

  await recall.submit(recall.session(), "How is the deadlock of the nightly invoice export on the ledger table cured?");
  await expect(app.button("Show what is new")).toBeVisible();
  await expect(titles).toHaveText([/^Why/]);
  await app.sidebar.hover();
  await expect(titles).toHaveText([/^How/, /^Why/]);
});

test("the Running dot goes by itself", async ({ app, recall }) => {
  await recall.start();
  await app.open(recall);
  // It counts as running for a minute.
  recall.session("/work/shop", new Date(Date.now() - 35_000)).prompt("Still going").save();
  await recall.run("import");
  const dot = app.row("Still going").getByRole("img", { name: "Running" });
  await expect(dot).toBeVisible();
  await expect(dot).toHaveCount(0, { timeout: 60_000 });
});

test("an open document follows its file, and is found by its file's name", async ({ app, recall }) => {
  const head = "---\nowner: ana\n---\n```sh\n# a comment\n```\n# Deploying\n\n";
  recall.write("notes/runbook.md", `${head}Drain the canary.`);
  await recall.run("docs", "add", "~/notes");
  await recall.start();
  await app.open(recall, "/docs?words=runbook");
  await expect(app.reader.locator(".entry strong")).toHaveText("Deploying");
  await app.reader.locator(".entry").click();
  await expect(app.reader.locator(".document")).toContainText("Drain the canary.");
  recall.write("notes/runbook.md", `${head}Drain the whole fleet.`);
  await expect(app.reader.locator(".document")).toContainText("Drain the whole fleet.");
});

test("filters follow a rename, and stay on in Bookmarks", async ({ app, recall }) => {
  recall.session().turn("Water the ferns").save();
  await recall.start();
  await app.open(recall, "/?project=/work/shop");
  await app.read("Water the ferns");
  await app.write("Tag", "garden");
  await app.place("#garden").click();
  await app.link("Organise").click();
  await app.rename("shop", "Storefront");
  await app.rename("garden", "plants");
  await expect(app.place("#plants")).toBeVisible();

  await app.place("Bookmarks").click();
  await expect(app.link("Clear the filter Storefront")).toBeVisible();
  await expect(app.link("Clear the filter #plants")).toBeVisible();
});
