import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "@playwright/test";
import { daysAgo, expect, test } from "./support";
import type { Recall } from "./support/recall";

const SESSIONS = 130;

const number = (text: string) => Number(/[\d,]+(\.\d+)?/.exec(text)?.[0].replaceAll(",", "") ?? 0);
const sum = (numbers: number[]) => numbers.reduce((sum, next) => sum + next, 0);

/** The length of all that a route of the API lists. */
async function total(recall: Recall, path: string): Promise<number> {
  return (await recall.api<unknown[]>(`${path}${path.includes("?") ? "&" : "?"}limit=0`)).length;
}

/** Each bar's value, without those that are folded under one. */
async function values(chart: Locator): Promise<number[]> {
  const columns = await chart.locator("a[title]").evaluateAll((all) => all.map((bar) => bar.getAttribute("title") ?? ""));
  const bars = await chart.locator(".bars > .bar .value, summary.bar .value").allTextContents();
  return [...columns.map((title) => title.split(": ")[1]), ...bars].map(number);
}

test.describe("a history of 14 projects and 12 models over more than a year", () => {
  test.beforeEach(async ({ recall }) => {
    for (let index = 0; index < SESSIONS; index++) {
      const session = recall.session(`/work/project-${index % 14}`, daysAgo(1 + index * 3));
      session.model = `claude-opus-4-5-202601${10 + (index % 12)}`;
      session.usage = { input_tokens: 1001 + index, output_tokens: 17 };
      session.prompt(`Run test ${index}`).tool("Bash", { command: `check part${index}` }, `outcome${index % 2}`).say("Done.");
      session.turn("Test it again").save();
    }
    await recall.start();
  });

  test("each count in the sidebar and above the list is the API's", async ({ app, recall }) => {
    await app.open(recall);
    for (const [place, path] of [["Prompts", "/turns"], ["Sessions", "/sessions"], ["project-3", "/turns?project=/work/project-3"]]) {
      await expect(app.place(place).locator(".count")).toHaveText(String(await total(recall, path)));
    }
    for (const [query, path] of [
      ["", "/turns"],
      ["q=test", "/search?q=test"],
      ["q=outcome1", "/search?q=outcome1"],
      ["since=30d", "/turns?since=30d"],
      ["view=sessions", "/sessions"],
      ["view=sessions&q=test", "/sessions"],
    ]) {
      await app.open(recall, `/?${query}`);
      await expect(app.count, query).toHaveText(new RegExp(`^${await total(recall, path)} `));
    }
  });

  test("each chart adds up to the total, or says what it leaves out", async ({ app, recall }) => {
    const totals = { "": await total(recall, "/turns"), sessions: await total(recall, "/sessions"), tokens: 0 };
    totals.tokens = sum(Array.from({ length: SESSIONS }, (_, index) => 3 * (1018 + index)));
    for (const [place, [measure, expected]] of Object.entries(totals).entries()) {
      for (const [span, timeline] of [["", "By month"], ["day", "By day"]]) {
        await app.open(recall, `/usage?measure=${measure}&span=${span}`);
        expect(number(await app.reader.locator(".totals dd").nth(place).innerText())).toBe(expected);
        for (const chart of [timeline, "By project", "By agent", "By model"]) {
          expect(sum(await values(app.section(chart))), `${chart} of ${measure}`).toBe(expected);
        }
      }
    }
    const charted = (await values(app.section("Activity"))).length;
    await expect(app.section("Activity")).toContainText(`leaves out ${SESSIONS - charted} active days`);
    await expect(app.section("By project").locator("summary")).toContainText("4 others");
    const kinds = await app.reader.getByRole("region", { name: "Tokens by kind" }).locator("th + td").allTextContents();
    expect(sum(kinds.map(number))).toBe(totals.tokens);
  });

  test("a list's export holds its rows, also for partial and tool-output matches", async ({ app, page, recall }) => {
    for (const query of ["outcome1", "part7 zeppelin"]) {
      await app.open(recall, `/?q=${query}`);
      await page.locator(".list-export summary").click();
      const text = readFileSync(await app.download("Export the turns in this list", "Text", recall), "utf8");
      expect(new Set(text.match(/Run test \d+/g)).size).toBe(number(await app.count.innerText()));
      expect(text).toContain("Run test 7");
    }
  });
});

test("documents, commands and the prompt library are paged to their end", async ({ app, recall }) => {
  const session = recall.session();
  for (let index = 0; index < 60; index++) {
    recall.write(`notes/note-${index}.md`, `# Note ${index}`);
    const [first, second, third] = ["a", "b", "c"].map((letter) => letter + (index * 7919 + 1000).toString(26));
    const prompt = `${first}x ${second}y ${third}z ${first}w`;
    session.prompt(prompt).tool("Bash", { command: `check part${index}` }, "ok").turn(prompt);
  }
  session.save();
  await recall.run("docs", "add", "~/notes");
  await recall.start();
  for (const [path, entry] of [["/docs", ".entry"], ["/commands", ".command"], ["/prompts", ".card"]]) {
    await app.open(recall, path);
    const onFirstPage = await app.reader.locator(entry).count();
    await app.link("Next").last().click();
    await expect(app.reader.locator(".paging span").first()).toHaveText(`${onFirstPage + 1}–60 of 60`);
    await expect(app.reader.locator(".paging").first()).toBeInViewport();
    await expect(app.reader.locator(entry)).toHaveCount(60 - onFirstPage);
  }
});

test("a long diff has a way to its end, in a turn and in a file's timeline", async ({ app, recall }) => {
  const content = Array.from({ length: 2000 }, (_, line) => `line ${line + 1}.\n`).join("");
  const path = join(recall.home, "shop/long.txt");
  recall.session(join(recall.home, "shop")).prompt("Write it").tool("Write", { file_path: path, content }, "ok").save();
  await recall.start();
  await app.open(recall);
  await app.read("Write it");
  await (await app.openStep("long.txt")).getByRole("link", { name: "Show all of it" }).click();
  await expect(app.reader.getByText("line 2000.")).toBeVisible();

  await app.open(recall, "/file?path=long.txt");
  await app.link("Show the whole change, and download").click();
  await expect(app.reader.getByText("line 2000.")).toBeVisible();
});
