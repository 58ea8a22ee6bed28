import { join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { type Locator, type Page, expect } from "@playwright/test";
import type { Recall } from "./recall";

/** The parts of the page that tests keep coming back to. */
export class App {
  readonly sidebar: Locator;
  readonly search: Locator;
  readonly list: Locator;
  readonly rows: Locator;
  readonly headlines: Locator;
  readonly count: Locator;
  readonly reader: Locator;
  readonly prompt: Locator;
  readonly toast: Locator;

  constructor(
    readonly page: Page,
    private readonly hasScripts: boolean,
  ) {
    this.sidebar = page.locator(".sidebar");
    this.search = page.locator("#search");
    this.list = page.locator(".rows");
    this.rows = this.list.locator(".row");
    this.headlines = this.rows.locator(".headline");
    this.count = page.locator(".list-facts [role=status]");
    this.reader = page.getByRole("main");
    this.prompt = this.reader.locator(".prompt > .text");
    this.toast = page.locator(".toast");
  }

  /** The app in another tab. */
  on(page: Page): App {
    return new App(page, this.hasScripts);
  }

  async open(recall: Recall, path = "/"): Promise<void> {
    await this.page.goto(recall.url(path));
    await this.ready();
  }

  async reload(): Promise<void> {
    await this.page.reload();
    await this.ready();
  }

  async ready(): Promise<void> {
    if (this.hasScripts) await expect(this.page.locator(".app.hydrated")).toBeAttached({ timeout: 45_000 });
  }

  row(prompt: string): Locator {
    return this.rows.filter({ has: this.page.locator(".headline", { hasText: prompt }) });
  }

  /** Opens the listed turn whose prompt holds these words. */
  async read(prompt: string): Promise<void> {
    await this.row(prompt).click();
    await expect(this.prompt).toContainText(prompt);
  }

  /** A view, project or tag in the sidebar. */
  place(name: string): Locator {
    return this.sidebar.locator(".place").filter({ has: this.page.getByText(name, { exact: true }) });
  }

  button(name: string): Locator {
    return this.reader.getByRole("button", { name, exact: true });
  }

  link(name: string): Locator {
    return this.page.getByRole("link", { name, exact: true });
  }

  /** The step whose own line holds this text. */
  step(line: string): Locator {
    return this.reader.locator(".step:not(.run) > summary", { hasText: line }).locator("..");
  }

  async openStep(line: string): Promise<Locator> {
    const step = this.step(line);
    await step.locator("> summary").click();
    return step.locator("> .step-body");
  }

  /** Fills in and saves the form that a button of the turn opens. */
  async write(button: string, text: string): Promise<void> {
    await this.button(button).click();
    const form = this.reader.locator(".editor");
    await form.getByRole("textbox").fill(text);
    await form.getByRole("button", { name: "Save" }).click();
    await expect(form).toBeHidden();
  }

  /** On the page of projects and tags. */
  async rename(name: string, to: string): Promise<void> {
    const field = this.reader.getByLabel(`Name of ${name}`, { exact: true });
    await field.fill(to);
    await field.press("Enter");
  }

  async openStatus(): Promise<void> {
    await this.sidebar.locator("footer .place").last().click();
    await expect(this.reader.locator(".facts-table").first()).toBeVisible();
  }

  /** The part of a page under this heading. */
  section(name: string): Locator {
    return this.reader.locator("section").filter({ has: this.page.getByRole("heading", { name, exact: true }) });
  }

  /** Saves an export from the open menu into the home, and returns its path. */
  async download(what: string, format: string, recall: Recall): Promise<string> {
    const link = this.page.getByRole("group", { name: what, exact: true }).getByRole("link", { name: format });
    const [download] = await Promise.all([this.page.waitForEvent("download"), link.click()]);
    const path = join(recall.home, download.suggestedFilename());
    await download.saveAs(path);
    return path;
  }

  /** Holds a key down, which repeats it about every 15 ms. */
  async hold(key: string, repeats: number): Promise<void> {
    for (let repeat = 0; repeat < repeats; repeat++) {
      await this.page.keyboard.down(key);
      await this.page.waitForTimeout(15);
    }
    await this.page.keyboard.up(key);
  }

  /** Once nothing is on its way to the page. */
  async settled(): Promise<void> {
    await expect(this.page.locator(".behind, .state.loading")).toHaveCount(0);
  }

  /** A parameter of the page's URL. */
  parameter(name: string): string {
    return new URL(this.page.url()).searchParams.get(name) ?? "";
  }

  clipboard(): Promise<string> {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** How much the page holds. */
  size(): Promise<{ elements: number; characters: number }> {
    return this.page.locator(".app").evaluate((app) => ({
      elements: app.querySelectorAll("*").length,
      characters: app.textContent.length,
    }));
  }

  /** Soft, so that one test reports on every view that it visits. */
  async expectAccessible(view: string): Promise<void> {
    // The page has no frames, so axe needs no second tab to gather their results.
    const { violations } = await new AxeBuilder({ page: this.page })
      .setLegacyMode()
      .options({ resultTypes: ["violations"] })
      .analyze();
    const findings = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target.join(" ")}: ${node.failureSummary}`));
    expect.soft(findings, `axe-core on ${view}`).toEqual([]);
  }
}
