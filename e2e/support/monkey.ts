import type { Page } from "@playwright/test";
import type { App } from "./app";

const KEYS = ["j", "k", "[", "]", "n", "N", "s", "a", "b", "c", "m", "t", "e", "f", "/", "#", "u", "o", "?", "Escape", "Enter"];
/** Not Tab, after which Enter could install a real service. */
const HELD_KEYS = ["j", "j", "k", "[", "]", "n", "Backspace", "N", "ArrowDown"];
const WORDS = ["prompt", "Prompt 1", "plum", "ValueError: bad total", "(", '"', "결제", "tool:Bash", "zzz"];
const WIDTHS = [375, 900, 1400, 1400, 1800];

/** Whatever stays on the page. Installing, downloading and syncing are left to their own tests. */
const TARGETS = [
  'a[href^="/"]:not([rel], [target], .skip)',
  "summary",
  "button:not(.setting *)",
].join(", ");

/** Uses the page at random. The same seed makes the same choices. */
export class Monkey {
  /** What it has done, for the report of a failure. */
  readonly trail: string[] = [];
  private readonly page: Page;

  constructor(
    private readonly app: App,
    private seed: number,
    /** Makes a prompt arrive. */
    private readonly arrive: () => void,
  ) {
    this.page = app.page;
  }

  async act(): Promise<void> {
    const { page } = this;
    const acts: Record<string, () => Promise<unknown> | void> = {
      press: () => page.keyboard.press(this.pick(KEYS)),
      hold: () => this.app.hold(this.pick(HELD_KEYS), 3 + this.below(25)),
      type: () => this.type(),
      click: () => this.click(1),
      "click again": () => this.click(1),
      "double click": () => this.click(2),
      travel: () => this.travel(this.pick([-1, -1, 1])),
      resize: () => page.setViewportSize({ width: this.pick(WIDTHS), height: 600 + this.below(400) }),
      scroll: () => this.scroll(),
      arrive: this.arrive,
    };
    const name = this.pick(Object.keys(acts));
    this.trail.push(`${name} at ${page.url().replace(/.*\/s\/\w+/, "")}`);
    await acts[name]();
  }

  private async type(): Promise<void> {
    await this.page.keyboard.press("Escape");
    await this.page.keyboard.press(this.pick(["/", "f"]));
    await this.page.keyboard.type(this.pick(WORDS), { delay: this.below(90) });
  }

  /** With the real pointer, so that it hits whatever is there by then. */
  private async click(clickCount: number): Promise<void> {
    const points = await this.page.evaluate((targets) => {
      const points = [];
      for (const target of document.querySelectorAll(targets)) {
        const { left, top, width, height } = target.getBoundingClientRect();
        const point = { x: left + width / 2, y: top + height / 2 };
        if (target.contains(document.elementFromPoint(point.x, point.y))) points.push(point);
      }
      return points;
    }, TARGETS);
    if (points.length === 0) return;
    const { x, y } = this.pick(points);
    await this.page.mouse.click(x, y, { clickCount });
  }

  /** Back or Forward, but never out of the app. */
  private async travel(steps: number): Promise<void> {
    await this.page.evaluate((steps) => {
      const { navigation } = window as unknown as { navigation: { canGoBack: boolean } };
      if (steps > 0 || navigation.canGoBack) history.go(steps);
    }, steps);
    await this.page.waitForTimeout(30);
  }

  private async scroll(): Promise<void> {
    const share = this.below(100) / 100;
    await this.page.evaluate(
      ([pane, share]) => document.querySelector(pane)?.scrollTo(0, (document.querySelector(pane)?.scrollHeight ?? 0) * share),
      [this.pick([".rows", ".scroller"]), share] as const,
    );
  }

  private pick<T>(choices: T[]): T {
    return choices[this.below(choices.length)];
  }

  /** Park and Miller's generator. */
  private below(limit: number): number {
    this.seed = (this.seed * 48271) % 2147483647;
    return this.seed % limit;
  }
}
