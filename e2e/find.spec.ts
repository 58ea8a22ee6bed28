import { daysAgo, expect, test } from "./support";

test.describe("projects", () => {
  test("a project counts its turns, its worktrees' included, and filters the list", async ({ app, page, recall }) => {
    recall.session("/work/shop", daysAgo(3)).turn("In the checkout").save();
    recall.session("/work/shop/.claude/worktrees/fix", daysAgo(2)).turn("In the worktree").save();
    recall.session("/work/blog").turn("Elsewhere").save();
    await recall.start();
    await app.open(recall);
    await expect(app.place("shop").locator(".count")).toHaveText("2");
    await expect(app.place("fix")).toHaveCount(0);

    await app.place("shop").click();
    await expect(app.headlines).toHaveText(["In the worktree", "In the checkout"]);
    await expect(page).toHaveURL(/project=%2Fwork%2Fshop/);
    await app.link("Clear the filter shop").click();
    await expect(app.rows).toHaveCount(3);
  });

  test("a project takes an alias, and a moved folder is merged and separated", async ({ app, recall }) => {
    recall.session("/work/shop").turns(2).save();
    recall.session("/old/store").turn("Before the move").save();
    await recall.start();
    await app.open(recall, "/organise");
    await app.rename("shop", "Storefront");
    await expect(app.place("Storefront")).toBeVisible();

    const merge = app.reader.getByLabel("Merge store into another project");
    await merge.focus();
    await merge.selectOption("/work/shop");
    await merge.locator("+ button").click();
    await expect(app.place("Storefront").locator(".count")).toHaveText("3");
    await expect(app.place("store")).toHaveCount(0);

    await app.button("Separate").click();
    await expect(app.place("Storefront").locator(".count")).toHaveText("2");
    await expect(app.place("store").locator(".count")).toHaveText("1");
  });

  test("namesakes are told apart, and a clone is merged with one click", async ({ app, recall }) => {
    for (const folder of ["/work/shop", "/work/shop", "/copy/shop"]) {
      recall.session(folder).prompt("Add the tax").edit(`${folder}/src/cart/total.py`, "sum", "sum * tax").save();
    }
    await recall.start();
    await app.open(recall, "/organise");
    await expect(app.place("shop (copy)").locator(".count")).toHaveText("1");

    await app.button("Merge into shop (work)").click();
    await expect(app.place("shop").locator(".count")).toHaveText("3");
  });
});

test.describe("filters", () => {
  test("agent and project are kept in the URL, through reload and Back", async ({ app, page, demo }) => {
    await app.open(demo);
    const everything = await app.count.innerText();
    const agent = page.getByLabel("Agent", { exact: true });
    await agent.selectOption("pi");
    await expect(app.count).toHaveText("6 turns");
    await app.place("docs-site").click();
    await expect(app.count).toHaveText("3 turns");

    await app.reload();
    await expect(agent).toHaveValue("pi");
    await expect(app.count).toHaveText("3 turns");
    await page.goBack();
    await expect(app.count).toHaveText("6 turns");
    await page.goBack();
    await expect(app.count).toHaveText(everything);
    await expect(agent).toHaveValue("");
  });

  test("a period or a date range narrows the list, through reload and Back", async ({ app, page, recall }) => {
    recall.session("/work/shop", daysAgo(2)).turn("This week").save();
    for (const month of ["01", "02", "03"]) {
      recall.session("/work/shop", new Date(`2024-${month}-15T12:00Z`)).turn(`Month ${month}`).save();
    }
    await recall.start();
    await app.open(recall);
    const period = page.locator(".filters summary");
    await period.click();
    await app.link("Last 7 days").click();
    await expect(app.headlines).toHaveText(["This week"]);

    await period.click();
    await page.getByLabel("From", { exact: true }).fill("2024-02-01");
    await expect(page).toHaveURL(/since=2024/);
    await page.getByLabel("To", { exact: true }).fill("2024-02-15");
    await expect(app.headlines).toHaveText(["Month 02"]);
    await app.reload();
    await expect(app.headlines).toHaveText(["Month 02"]);
    await page.goBack();
    await expect(app.headlines).toHaveText(["This week", "Month 03", "Month 02"]);
  });

  test("the history is browsed by session too", async ({ app, demo }) => {
    await app.open(demo);
    await app.place("Sessions").click();
    await expect(app.count).toHaveText(/^\d+ sessions$/);
    await app.row("Double charges").click();
    await expect(app.reader.getByRole("heading", { level: 1 })).toHaveText("Double charges");
    await expect(app.prompt).toHaveCount(4);
  });
});

test.describe("search", () => {
  test("results follow the typing, with highlights, and Back leaves the search", async ({ app, page, demo }) => {
    await app.open(demo);
    const everything = await app.count.innerText();
    await app.search.pressSequentially("parq", { delay: 100 });
    await expect(app.headlines).toHaveText([/Would Parquet be worth it/]);
    await app.search.pressSequentially("uet", { delay: 100 });
    await expect(page).toHaveURL(/q=parquet/);
    await expect(app.rows.locator("mark").first()).toHaveText("Parquet");
    await expect(app.search).toBeFocused();

    await page.goBack();
    await expect(app.search).toHaveValue("");
    await expect(app.count).toHaveText(everything);
  });

  test("a match in a response is shown as a highlighted snippet", async ({ app, demo }) => {
    await app.open(demo, "/?q=jitter");
    const snippet = app.row("How long should we keep trying").locator(".detail");
    await expect(snippet).toContainText("add jitter so that");
    await expect(snippet.locator("mark")).toHaveText("jitter");
  });

  test("a result lands on its match in a folded tool call, far down the turn", async ({ app, recall }) => {
    const session = recall.session().prompt("Tidy up").say("A paragraph.\n\n".repeat(150));
    for (const command of ["ls", "pwd", "rm marmalade.txt", "date"]) session.tool("Bash", { command }, "ok");
    session.say("Another paragraph.\n\n".repeat(150)).save();
    await recall.start();
    await app.open(recall);
    await app.search.fill("marmalade");
    await expect(app.rows.locator("mark")).toHaveText("marmalade");
    await app.read("Tidy up");
    await expect(app.step("rm marmalade").locator(".step-body mark")).toBeInViewport();
  });

  test("a word that is only in tool output is found and shown there", async ({ app, demo }) => {
    await app.open(demo);
    await app.search.fill("xylophone");
    await expect(app.row("Does it hold up")).toContainText("in output");
    await app.read("Does it hold up with the longest product names?");
    await expect(app.reader.locator(".output mark")).toHaveText("xylophone");
    await expect(app.reader.locator(".output mark")).toBeInViewport();
  });

  test("a regular expression matches, and a broken one is explained", async ({ app, page, demo }) => {
    await app.open(demo, "/?q=Parq.et");
    await page.getByLabel("Where to search").selectOption("regex");
    await expect(app.row("Would Parquet").locator("mark").first()).toHaveText("Parquet");
    await app.search.fill("Parq(");
    await expect(page.locator(".list").getByRole("alert")).toContainText(/regular expression|regex|pattern/i);
    await app.search.fill("Parq(u)et");
    await expect(app.row("Would Parquet")).toBeVisible();
  });
});

test.describe("keyboard", () => {
  test("search, the list, matches and the session are reached by keys alone", async ({ app, page, recall }) => {
    recall.session().turn("First errand", "A plum, then a plum.").turn("Second errand").turn("Third errand").save();
    await recall.start();
    await app.open(recall);
    for (const [key, prompt] of [["j", "Third"], ["j", "Second"], ["k", "Third"], ["[", "Second"], ["]", "Third"]]) {
      await page.keyboard.press(key);
      await expect(app.prompt).toHaveText(`${prompt} errand`);
    }

    await page.keyboard.press("/");
    await page.keyboard.type("plum");
    await expect(app.rows).toHaveCount(1);
    await page.keyboard.press("ArrowDown");
    await expect(app.prompt).toHaveText("First errand");
    await expect(app.reader.locator(".matches")).toContainText("1 of 2");
    await page.keyboard.press("n");
    await expect(app.reader.locator("mark").nth(1)).toHaveClass(/current/);
    await page.keyboard.press("b");
    await expect(app.button("Bookmarked")).toBeVisible();
    await page.keyboard.press("s");
    await expect(app.prompt).toHaveCount(3);
  });

  test("? lists the keys, and Escape closes the list", async ({ app, page, demo }) => {
    await app.open(demo);
    await page.keyboard.press("?");
    const keys = page.getByRole("dialog", { name: "Keyboard shortcuts" });
    await expect(keys).toContainText("Move through the list");
    await page.keyboard.press("Escape");
    await expect(keys).toBeHidden();
  });

  test("the palette goes to a project, runs a command and searches", async ({ app, page, demo }) => {
    await app.open(demo);
    const run = async (words: string, offered: string) => {
      await page.keyboard.press("Control+k");
      await page.keyboard.type(words);
      await expect(page.getByRole("listbox").getByRole("option", { selected: true })).toHaveText(offered);
      await page.keyboard.press("Enter");
    };
    await run("data-j", "Project: data-jobs");
    await expect(app.link("Clear the filter data-jobs")).toBeVisible();
    await run("stat", "Status");
    await expect(app.reader.getByRole("heading", { level: 1 })).toHaveText("Status");
    await run("parquet", "Search for “parquet”");
    await expect(app.search).toHaveValue("parquet");
    await expect(app.headlines).toHaveText([/Would Parquet/]);
  });
});
