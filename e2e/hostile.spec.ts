import { pathToFileURL } from "node:url";
import type { Page } from "@playwright/test";
import { expect, needChromiumTo, test } from "./support";

// Nothing listens on port 1, and browsers refuse it, so even a failing test sends nothing anywhere.
const REMOTE = "http://127.0.0.1:1/x.png";
const MARKUP = `"><script>alert(1)</script><img src=x onerror=alert(1)>`;
const HOSTILE = [
  MARKUP,
  `<iframe src="${REMOTE}"></iframe><svg onload=alert(1)></svg></script><!--`,
  `[press](javascript:alert(1)) [again](JaVaScRiPt:alert(1)) <javascript:alert(1)> ![pixel](${REMOTE})`,
  "\u001b]8;;javascript:alert(1)\u0007link\u001b]8;;\u0007 \u001b[2J\u001b[31mred\u001b[0m needle",
].join("\n\n");
const LIVE = "script, img, iframe, [onerror], [onload], [href^='javascript:' i]";

/** The policy would stop most of these from running, so look for the elements themselves. */
async function expectInert(page: Page): Promise<void> {
  await expect(page.locator(".app").locator(LIVE)).toHaveCount(0);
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

test("markup in a model, a tool, a diff, a commit or a repeated prompt stays text", async ({ app, page, recall }) => {
  const session = recall.session();
  [session.model, session.usage] = [MARKUP, { input_tokens: 1, output_tokens: 1 }];
  session.prompt(HOSTILE).tool("Bash", { command: "git commit -a" }, `[main abc1234] ${MARKUP}`).say("Done.").save();
  await recall.run("import");
  await app.open(recall, "/usage");
  for (const chart of ["By project", "By model", "Most used tools"]) await expect(app.section(chart)).toContainText("<img src=x");
  await expectInert(page);

  await app.place("Files").click();
  await app.reader.locator(".entry", { hasText: "onerror" }).click();
  await expect(app.reader.locator(".change")).toContainText("<iframe");
  await expectInert(page);
  await app.reload();
  await expect(app.reader.getByLabel("A file's path, or its end")).toHaveValue(`/work/${MARKUP}`);
  await expectInert(page);

  await app.place("Prompt library").click();
  await expect(app.reader.locator(".wording > p")).toContainText(MARKUP);
  await app.button("Edit or save").click();
  await expect(app.reader.getByLabel("Prompt", { exact: true })).toHaveValue(/<iframe/);
  await expectInert(page);

  await app.open(recall, `/session/${session.id}`);
  await expect(app.reader.locator(".commit")).toContainText(MARKUP);
  await expectInert(page);
});

test("markup in a document or an injection stays text", async ({ app, page, recall }) => {
  const words = "the nightly invoice export deadlocks on the ledger table";
  recall.enableMemory();
  recall.write("notes/<img src=x onerror=alert(1)>.md", `# ${MARKUP}\n\n${words}\n\n${HOSTILE}`);
  await recall.run("docs", "add", "~/notes");
  recall.session().turn(`${MARKUP} ${words}`, HOSTILE).save();
  await recall.run("import");
  await recall.submit(recall.session(), `${MARKUP} ${words}`);

  await app.open(recall, `/docs?words=${encodeURIComponent(MARKUP)}`);
  await expect(app.reader.getByRole("searchbox")).toHaveValue(MARKUP);
  await expect(app.reader.locator(".entry")).toContainText("<img src=x");
  await expectInert(page);
  await app.reader.locator(".entry").click();
  await expect(app.reader.locator(".prose")).toContainText("<iframe");
  await expectInert(page);

  await app.place("Memory").click();
  for (const isReloaded of [false, true]) {
    if (isReloaded) await app.reload();
    await expect(app.reader.locator(".injection > .title")).toContainText(MARKUP);
    await expect(app.reader.locator(".injection .source").first()).toContainText("alert(1)");
    await expectInert(page);
  }
});

test("an HTML export opened from disk shows the turn, runs nothing and asks for nothing", async ({ app, page, recall }) => {
  needChromiumTo("see the requests of a file");
  await app.open(recall);
  await app.read(MARKUP);
  await app.reader.getByLabel("Resume, hand off or export").click();
  const file = pathToFileURL(await app.download("Export this turn", "HTML", recall)).href;

  const opened = await page.context().newPage();
  const requests: string[] = [];
  opened.on("request", (request) => requests.push(request.url()));
  await opened.goto(file);
  await expect(opened.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
  await expect(opened.locator(".prompt")).toContainText("<iframe");
  await expect(opened.locator(".prose").first()).toContainText(MARKUP);
  await expect(opened.locator(LIVE)).toHaveCount(0);
  expect(requests).toEqual([file]);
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

test("markup in a recap, a cure, a command, a version, a handoff or a setting stays text", async ({ app, page, recall }) => {
  const error = `ValueError: bad ${MARKUP}`;
  const session = recall.session().prompt(HOSTILE).title(MARKUP).cure(error, `/work/shop/${MARKUP}`, "old", HOSTILE);
  session.commit("abc1234", MARKUP).tool("Bash", { command: HOSTILE }, `Exit code 1\n${error}`, true).save();
  await recall.run("import");
  await recall.run("exclude", `/elsewhere/${MARKUP}`);
  const paths = ["/week", `/fix?words=${encodeURIComponent(error)}`, "/commands", `/handoff/${session.id}`, "/settings"];
  for (const path of paths) {
    await app.open(recall, path);
    await expect(app.reader.locator(".page"), path).toContainText("<img src=x");
    await expectInert(page);
  }

  await app.open(recall, `/file?path=${encodeURIComponent(`/work/shop/${MARKUP}`)}`);
  await app.link("Versions and download").click();
  await expect(app.reader.locator(".version")).toContainText("<iframe");
  await expectInert(page);
});

test("markup pasted as an error stays in its box", async ({ app, page, recall }) => {
  const pasted = `Error: </textarea>${MARKUP}`;
  await app.open(recall, `/fix?words=${encodeURIComponent(pasted)}`);
  await expect(app.reader.getByRole("textbox")).toHaveValue(pasted);
  await expectInert(page);
});
