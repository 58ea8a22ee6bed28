import { expect, test } from "./support";

const CHARGES = "Charges are doubled when the gateway hits a timeout";

test.describe("the demo's turns", () => {
  test.beforeEach(({ app, demo }) => app.open(demo));

  test("a turn shows its time, duration, model and branch, and Markdown with highlighted code", async ({ app }) => {
    await app.read(CHARGES);
    for (const fact of [/14:04/, /\d+ (min|s)\b/, /opus/, /fix\/charges/]) {
      await expect(app.reader.locator(".turn-facts")).toContainText(fact);
    }
    const answer = app.reader.locator(".passage").last();
    await expect(answer.locator("strong").first()).toHaveText("A retry after a timeout can no longer charge twice.");
    await expect(answer.locator(".c-keyword").first()).toHaveText("let");
  });

  test("a run of calls is one line, and a call's body is fetched only when it is opened", async ({ app, page }) => {
    const answers: Promise<string>[] = [];
    page.on("response", (response) => {
      if (/\/app\/(turn|step)$/.test(response.url())) answers.push(response.text());
    });
    const received = async () => (await Promise.all(answers)).join();
    await app.read(CHARGES);
    const run = app.reader.locator(".run > summary");
    await expect(run).toHaveText(/5 steps\s*Read ×3, Grep ×2/);
    await expect(app.step("IdempotencyKey")).toBeHidden();
    await run.click();
    await expect(app.step("IdempotencyKey").locator(".size")).toHaveText(/^\d+ B$/);
    expect(await received()).not.toContain("refund.rs:27");

    await expect(await app.openStep("IdempotencyKey")).toContainText("src/refund.rs:27");
    expect(await received()).toContain("refund.rs:27");
    expect(await received()).not.toContain("charge.rs:58");
  });

  test("a failed call is marked, and its output keeps the terminal's colours", async ({ app }) => {
    await app.read(CHARGES);
    await expect(app.step("cargo test slow_gateway").locator("> summary")).toContainText("failed");
    const output = (await app.openStep("cargo test slow_gateway")).locator(".output");
    await expect(output).toContainText("expected 1 charge, found 2");
    const colour = await output.getByText("FAILED").first().evaluate((word) => getComputedStyle(word).color);
    const [red, green] = colour.match(/[\d.]+/g)?.map(Number) ?? [];
    expect(red).toBeGreaterThan(2 * green);
  });

  for (const [kind, prompt, line, added] of [
    ["a Claude Code edit", "Fix the first one.", "webhook.rs", "ct_eq"],
    ["a Codex patch", "Why is the build context 2 GB?", ".dockerignore", "node_modules"],
    ["a pi edit", "Use their time zone.", "revenue.sql", "Seoul"],
  ]) {
    test(`${kind} is shown as a diff`, async ({ app }) => {
      await app.read(prompt);
      await expect(app.step(line).locator(".plus")).toHaveText(/^\+[1-9]/);
      const diff = (await app.openStep(line)).locator(".diff");
      await expect(diff.locator(".line", { hasText: added }).locator(".sign")).toHaveText("+");
    });
  }

  test("a subagent opens in place", async ({ app, page }) => {
    await app.read(CHARGES);
    const url = page.url();
    const subagent = await app.openStep("Write the regression test");
    await expect(subagent).toContainText("The fake gateway may already be able to lose a reply.");
    await expect(await app.openStep("pub fn drop_")).toContainText("fake_gateway.rs:31");
    expect(page.url()).toBe(url);
  });

  test("an image is shown, and thinking opens", async ({ app }) => {
    await app.read("The buy button spills");
    const image = app.reader.locator("img");
    await expect.poll(() => image.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(0);
    await expect(await app.openStep("Thinking")).toContainText("the row is not shrinking");
  });

  test("a plan is Markdown, to-dos are a checklist, and a notification is folded in", async ({ app }) => {
    await app.read("Plan the upgrade");
    const plan = await app.openStep("ExitPlanMode");
    await expect(plan.getByRole("heading", { name: "Upgrade by logical replication" })).toBeVisible();

    await app.read("go ahead");
    const todos = await app.openStep("TodoWrite");
    await expect(todos.locator("li.done")).toContainText("Create the staging instance");
    await expect(todos.locator("li.doing")).toContainText("Replicate every table");
    await expect(app.reader).toContainText("completed: 42 tables in sync");
    await expect(app.reader).not.toContainText("<task-notification>");
  });

  test("interrupts, compactions and rewound turns are marked", async ({ app }) => {
    await app.read("Run the cutover");
    await expect(app.reader.locator(".notice")).toHaveText("Interrupted");
    await app.read("Wait, keep the old");
    await expect(await app.openStep("Summary so far")).toContainText("The old instance stays for a");
    await expect(app.reader.getByText("Rewound")).toBeHidden();
    await app.read("Hide the price");
    await expect(app.reader.getByText("Rewound")).toBeVisible();
  });

  test("a fork links to the session that it came from", async ({ app }) => {
    await app.read("Before we commit");
    await app.link("Forked from an earlier session").click();
    await expect(app.reader.getByRole("heading", { level: 1 })).toHaveText("Postgres 17 upgrade");
  });

  test("a session's outline leads to each turn, and gets out of the way", async ({ app }) => {
    await app.read(CHARGES);
    await app.link("Whole session").click();
    await app.reader.getByText("Outline (4)").click();
    const outline = app.reader.getByRole("list", { name: "The session's prompts" }).getByRole("link");
    await expect(outline).toHaveText([/^Support has/, /^Charges are/, /^Do refunds/, /^Commit this/]);
    await outline.last().click();
    await expect(app.prompt.filter({ hasText: "Commit this" })).toBeInViewport();
    await expect(app.reader.locator(".outline .menu")).toBeHidden();
  });

  test("a whole session can be cut down to its prompts and answers", async ({ app }) => {
    await app.read(CHARGES);
    await app.link("Whole session").click();
    await expect(app.step("git commit")).toBeVisible();
    await app.link("Answers only").click();
    await expect(app.reader.locator(".step")).toHaveCount(0);
    await expect(app.reader).toContainText("Opened pull request 431.");
  });
});

test("the prompt, a code block and the response are copied as they were written", async ({ app, recall }) => {
  const answer = "Use **this**:\n\n```sh\nsort a > b && echo '<done>'\n```";
  recall.session().turn("Sort it,\n  *please*", answer).save();
  await recall.start();
  await app.open(recall);
  await app.read("Sort it");

  await app.reader.locator(".prompt").getByRole("button", { name: "Copy" }).click();
  await expect.poll(() => app.clipboard()).toBe("Sort it,\n  *please*");
  await app.reader.locator(".copy-code").click();
  await expect.poll(() => app.clipboard()).toMatch(/^sort a > b && echo '<done>'\n?$/);
  await app.button("Copy response").click();
  await expect.poll(() => app.clipboard()).toBe(answer);
});

test("long prose is fetched on demand, and very long prose stays plain text", async ({ app, recall }) => {
  recall
    .session()
    .turn("Many lines", `${"- an item\n".repeat(450)}\n**The end**`)
    .turn("Many bytes", `${"word ".repeat(5500)}\n\n**The end**`)
    .turn("Very long", "Some **bold** words in a line of a very long answer.\n\n".repeat(8000))
    .save();
  await recall.start();
  await app.open(recall);
  const passage = app.reader.locator(".passage");
  const more = passage.getByRole("link", { name: "Show more" });
  for (const prompt of ["Many lines", "Many bytes"]) {
    await app.read(prompt);
    await expect(passage).not.toContainText("The end");
    await more.click();
    await expect(passage.locator("strong")).toHaveText("The end");
  }

  await app.read("Very long");
  await more.click();
  await expect(app.link("Next part")).toBeVisible();
  await expect(passage).toContainText("Some **bold** words");
});

test("a refusal shows what was typed, and a teammate's message starts no turn", async ({ app, recall }) => {
  const refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nUse pnpm here";
  recall
    .session()
    .prompt("Install the packages")
    .tool("Bash", { command: "npm install" }, refusal, true)
    .prompt('<teammate-message teammate_id="ana">The lockfile is ready.</teammate-message>')
    .say("Installed.")
    .save();
  await recall.start();
  await app.open(recall);
  await expect(app.rows).toHaveCount(1);
  await app.read("Install the packages");

  await expect(app.reader.getByRole("group", { name: "You typed" })).toContainText("Use pnpm here");
  await expect(app.step("npm install")).toContainText("refused");
  await expect(app.reader).toContainText("ana: The lockfile is ready.");
  await expect(app.reader).not.toContainText("teammate-message");
});
