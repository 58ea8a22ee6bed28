import { readFileSync } from "node:fs";
import { join } from "node:path";
import { daysAgo, expect, test } from "./support";

test.describe("usage", () => {
  test.beforeEach(async ({ recall }) => {
    const shop = recall.session("/work/shop", new Date("2024-03-05T12:00Z"));
    shop.usage = { input_tokens: 100_000, output_tokens: 20_000 };
    shop.prompt("Broken build").tool("Bash", { command: "make" }, "Error 2", true).say("It fails.");
    shop.prompt("Sound build").tool("Bash", { command: "make" }, "ok").say("It builds.").save();
    const blog = recall.session("/work/blog", daysAgo(2));
    [blog.model, blog.usage] = ["homemade-1", { input_tokens: 300, output_tokens: 100 }];
    blog.prompt("Read the draft").tool("Read", { file_path: "/work/blog/draft.md" }, "Hello").say("Fine.").save();
    await recall.start();
  });

  test("the figures add up, and an unknown model has no price in place of zero", async ({ app, recall }) => {
    await app.open(recall);
    await app.place("Usage").click();
    const totals = app.reader.locator(".totals dd");
    // Four responses, each $0.50 in and $0.50 out.
    await expect(totals).toHaveText(["3", "2", "480,800", "$4.00+"]);
    await expect(app.section("Most failing tools").locator(".value")).toHaveText(["1 of 2"]);
    await app.link("Cost").click();
    await expect(app.section("By model").locator(".value")).toHaveText(["$4.00", "800 tokens · no price"]);
    await expect(app.reader.locator(".footnote")).toContainText("no price: homemade-1");
    await app.reader.locator(".filters summary").click();
    await app.link("Last 7 days").click();
    await expect(totals).toHaveText(["1", "1", "800", "no price"]);
    await app.reload();
    await expect(app.section("By model").locator(".value")).toHaveText(["800 tokens · no price"]);
  });

  test("every kind of chart leads to its turns", async ({ app, page, recall }) => {
    const [shop, blog] = [["Sound build", "Broken build"], ["Read the draft"]];
    await app.open(recall, "/usage");
    for (const [chart, name, turns] of [
      ["By month", /: 1$/, blog],
      ["By project", "shop", shop],
      ["Activity", /: 1$/, blog],
      ["By model", "opus", shop],
      ["By agent", "Claude Code", [...blog, ...shop]],
      ["Most used tools", "Read", blog],
      ["Most failing tools", "Bash", ["Broken build"]],
    ] as const) {
      await app.section(chart).getByRole("link", { name }).click();
      await expect(page, chart).toHaveURL(/\/\?(since|project|agent|q)=/);
      await expect(app.headlines, chart).toHaveText([...turns]);
      await page.goBack();
      await expect(app.list).toHaveCount(0);
    }
  });
});

test.describe("a file's page", () => {
  test.beforeEach(async ({ recall }) => {
    const path = recall.write("shop/cart.py", "import decimal\ntotal = sum(prices) * tax_rate\nshipping = flat_rate(country)\n");
    recall
      .session(join(recall.home, "shop"))
      .prompt("Add the tax")
      .edit(path, "total = sum(prices)", "total = sum(prices) * tax_rate")
      .say("Added.")
      .prompt("Try a discount")
      .edit(path, "missing", "discount = 5", "String to replace not found in file.")
      .say("That failed.")
      .prompt("Charge for shipping")
      .edit(path, "shipping = 0", "shipping = flat_rate(country)")
      .tool("Bash", { command: "git commit -am 'Add a flat rate'" }, "[main abc1234] Add a flat rate\n 1 file changed")
      .say("Committed.")
      .save();
    await recall.start();
  });

  test("a turn leads to the timeline, which leaves out failed edits and leads back", async ({ app, recall }) => {
    await app.open(recall);
    await app.read("Charge for shipping");
    await expect(app.reader.locator(".commit > *")).toHaveText(["Committed", "abc1234", "Add a flat rate"]);
    await app.reader.locator(".files").getByRole("link", { name: "cart.py" }).click();
    const changes = app.reader.locator(".change");
    await expect(changes.locator(".title")).toHaveText(["Charge for shipping", "Add the tax"]);
    await expect(changes).toContainText(["shipping = flat_rate(country)", "total = sum(prices) * tax_rate"]);
    await changes.getByRole("link", { name: "Add the tax" }).click();
    await expect(app.prompt).toHaveText("Add the tax");
    await expect(app.step("cart.py").locator(".step-body")).toBeVisible();
  });

  test("a line names the turn that wrote it, or says that none did", async ({ app, recall }) => {
    await app.open(recall);
    await app.place("Files").click();
    await app.reader.getByRole("link", { name: "cart.py" }).click();
    await expect(app.reader).toContainText("2 turns changed this file");
    const line = app.reader.getByLabel("Line", { exact: true });
    await line.fill("2");
    await app.button("Show").click();
    await expect(app.reader.locator(".change .title")).toHaveText(["Add the tax"]);
    await expect(app.reader.locator(".change .hint")).toContainText(/Sure|Likely/);
    await line.fill("1");
    await line.press("Enter");
    await expect(app.reader).toContainText("No agent wrote this line");
  });

  test("a file of another system is offered, and then has its turns", async ({ app, recall }) => {
    recall.session("C:\\src\\till").prompt("Round the total").edit("C:\\src\\till\\total.cs", "sum", "Round(sum)").save();
    await app.open(recall);
    await expect(app.row("Round the total")).toBeVisible();
    await app.place("Files").click();
    await app.reader.getByRole("link", { name: "total.cs" }).click();
    await expect(app.reader.locator(".change .title")).toHaveText(["Round the total"]);
  });
});

test.describe("the prompt library", () => {
  const USUAL = "Run the tests and fix what fails";
  const OTHER = "Please run the tests and fix whatever fails";

  test.beforeEach(async ({ app, recall }) => {
    const session = recall.session().turn(USUAL).prompt(USUAL).fail().turn(USUAL, "Passing.");
    session.prompt(OTHER).say("Running.").interrupt().turn("Explain the release process").turn("yes").turn("yes").save();
    await recall.start();
    await app.open(recall, "/prompts");
  });

  test("groups wordings with their outcomes, takes in bookmarks, and copies", async ({ app }) => {
    const groups = app.reader.locator(".card");
    await expect(groups).toHaveCount(1);
    await expect(groups.locator(".wording > p")).toHaveText([USUAL, OTHER]);
    await expect(groups.getByRole("link")).toHaveText(["Used 3 times · 2 finished · 1 failed", "Used 1 time · 1 interrupted"]);
    await app.button("Copy").last().click();
    await expect.poll(() => app.clipboard()).toBe(OTHER);
    await groups.getByRole("link").first().click();
    await expect(app.reader.locator(".passage")).toContainText("Passing.");

    await app.read("Explain the release process");
    await app.button("Bookmark").click();
    await expect(app.place("Bookmarks").locator(".count")).toHaveText("1");
    await app.place("Prompt library").click();
    await expect(groups).toContainText(["Explain the release process", USUAL]);
  });

  test("saves an edited prompt as a command or a skill, and never overwrites", async ({ app, recall, expectedErrors }) => {
    expectedErrors.push(/status of [45]00.*reuse_prompt/);
    const form = app.reader.locator(".reuse");
    const save = async (name: string, kind: string, text: string) => {
      await app.button("Edit or save").first().click();
      await expect(form.getByLabel("Prompt", { exact: true })).toHaveValue(USUAL);
      await form.getByLabel("Prompt", { exact: true }).fill(text);
      await form.getByLabel("Name").fill(name);
      await form.getByLabel("Save as").selectOption(kind);
      await app.button("Save").click();
    };
    const saved = (path: string) => readFileSync(join(recall.home, ".claude", path), "utf8");

    await save("fix-tests", "command", "Fix the unit tests");
    await expect(app.toast).toContainText("Type /fix-tests to use it");
    await save("mend", "skill", "Mend the browser tests");
    await expect(app.toast).toContainText("Type /mend to use it");
    expect(saved("skills/mend/SKILL.md")).toMatch(/name: "mend"[^]*\nMend the browser tests\n$/);

    await save("fix-tests", "command", "Something else");
    await expect(app.toast).toContainText("Nothing was overwritten");
    expect(saved("commands/fix-tests.md")).toMatch(/\nFix the unit tests\n$/);
    await form.getByRole("button", { name: "Copy" }).click();
    await expect.poll(() => app.clipboard()).toBe("Something else");
  });
});
