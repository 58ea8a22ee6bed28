import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { daysAgo, expect, test } from "./support";

const ERROR = "ModuleNotFoundError: No module named 'yaml'";

test("the first screen has the latest active week, where one left off, and what only Recall holds", async ({ app, recall }) => {
  const gone = recall.session("/work/blog", new Date("2024-02-06T09:00Z")).turn("An old errand").save();
  const done = recall.session("/work/shop", new Date("2024-03-05T09:00Z")).prompt("Add the tax").title("Tax");
  done.edit("/work/shop/cart.py", "sum", "sum * tax").commit("abc1234", "Charge the tax");
  done.tool("Bash", { command: "gh pr create --fill" }, "https://github.com/acme/shop/pull/7").say("Opened.").save();
  const stuck = recall.session("/work/shop", new Date("2024-03-06T09:00Z")).prompt("Load the rates").title("Rates");
  stuck.tool("Bash", { command: "pytest" }, `Exit code 1\n${ERROR}`, true).save();
  await recall.run("import");
  rmSync(gone.path);
  await recall.start();
  await app.open(recall);

  await expect(app.list.locator(".day")).toHaveText(["Wed 6 Mar 2024", "Tue 5 Mar 2024", "Tue 6 Feb 2024"]);
  await expect(app.row("Add the tax").locator(".work")).toHaveText(["1 file", "1 commit"]);
  await expect(app.row("Load the rates").locator(".work")).toHaveText(["ended on an error"]);
  await expect(app.reader.getByRole("heading", { level: 1 })).toHaveText("Week of 4 Mar 2024");
  await expect(app.reader.locator(".left-off")).toContainText([ERROR, "1 commit"]);
  await expect(app.reader.locator(".done-commit")).toHaveText("abc1234 Charge the tax");
  await expect(app.reader.locator(".pull-request a")).toHaveAttribute("href", "https://github.com/acme/shop/pull/7");
  await app.button("Copy recap").click();
  await expect.poll(() => app.clipboard()).toContain("Charge the tax");

  await app.link("Hand off").first().click();
  await app.button("Copy the brief").click();
  await expect.poll(() => app.clipboard()).toContain(ERROR);
  await app.place("Prompts").click();
  await app.link("Earlier week").click();
  await expect(app.reader.locator(".done-title")).toContainText(["An old errand"]);
  await app.link("Recall holds 1 session that your agents no longer have.").click();
  await expect(app.headlines).toHaveText(["An old errand"]);
});

test("a pasted error shows its cure, on its page and beside the search", async ({ app, recall }) => {
  recall.session().prompt("Load the rates").cure(ERROR, "/work/shop/requirements.txt", "flask", "flask\npyyaml").save();
  await recall.start();
  await app.open(recall, "/fix");
  await app.reader.getByRole("textbox").fill(`${"collecting tests\n".repeat(100)}${ERROR}\n`);
  await expect(app.reader.locator(".cure .added")).toContainText("pyyaml");
  await app.reload();
  await expect(app.reader.locator(".cure")).toContainText("The command passed after these steps");
  await app.reader.getByRole("textbox").fill("KeyError: 'zeppelin'");
  await expect(app.reader).toContainText("No agent has met this error.");

  await app.place("Prompts").click();
  await app.search.fill(ERROR);
  await expect(app.reader.locator(".cure .added")).toContainText("pyyaml");
});

test("commands and decisions are searched, and lead to their turns", async ({ app, recall }) => {
  const session = recall.session().prompt("Ship it").tool("Bash", { command: "make deploy" }, "ok");
  session.tool("Bash", { command: "ls" }, "ok").prompt("Pick a queue").choose("Which queue?", ["SQS", "Kafka"]).save();
  await recall.start();
  await app.open(recall, "/commands");
  await app.reader.getByRole("searchbox").fill("deploy");
  await expect(app.reader.locator(".command pre")).toHaveText(["make deploy"]);
  await app.reader.locator(".command a").click();
  await expect(app.prompt).toHaveText("Ship it");

  await app.place("Decisions").click();
  await expect(app.reader.locator(".decision dd")).toHaveText(["SQS", "Kafka"]);
});

test("a lesson waits on the first screen, and is written only after its preview", async ({ app, recall }) => {
  const project = join(recall.home, "shop");
  mkdirSync(project);
  for (const [day, task] of ["Add a coupon field to the cart page", "Speed up the nightly export of orders", "Rename the billing module"].entries()) {
    recall.session(project, daysAgo(day + 1)).turn(`${task}. Never push to main.`).save();
  }
  await recall.start();
  await app.open(recall);
  await app.link("1 lesson is waiting for you.").click();
  await app.button("Adopt…").click();
  const file = await app.reader.locator(".preview code").innerText();
  expect(() => readFileSync(file)).toThrow();
  await app.button("Add it").click();
  await expect(app.reader.locator(".lesson .badge")).toHaveText("Adopted");
  expect(readFileSync(file, "utf8")).toContain("Never push to main");
  await app.open(recall);
  await expect(app.reader).toContainText("Rename the billing module");
  await expect(app.reader).not.toContainText("waiting for you");
});

test("a file's version is compared and downloaded", async ({ app, page, recall }) => {
  const path = "/work/shop/cart.py";
  const session = recall.session().prompt("Start the cart").tool("Write", { file_path: path, content: "a = 1\nb = 2\n" }, "ok");
  session.prompt("Raise it").edit(path, "b = 2", "b = 3").save();
  await recall.start();
  await app.open(recall, "/file?path=cart.py");
  await app.link("Versions and download").first().click();
  await expect(app.reader.locator(".version .added")).toContainText("b = 3");
  for (const [side, text] of [["Before", "a = 1\nb = 2\n"], ["After", "a = 1\nb = 3\n"]]) {
    const [download] = await Promise.all([page.waitForEvent("download"), app.link(`Download: ${side} this turn`).click()]);
    expect(readFileSync(await download.path(), "utf8")).toBe(text);
  }
});
