// @ts-check
// Reads a job as JSON on stdin, times it in Chromium, and prints the seconds as JSON.

import { appendFileSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";

/**
 * @typedef {import("../e2e/node_modules/@playwright/test/index.js").Browser} Browser
 * @typedef {import("../e2e/node_modules/@playwright/test/index.js").BrowserContext} BrowserContext
 * @typedef {{ url: string, hasToken: boolean, selectors: string[] }} Visit
 * @typedef {{ visit: Visit, file: string, turns: { marker: string, lines: string }[] }} Arrivals
 * @typedef {{ chromium: string, visits?: Visit[], arrivals?: Arrivals }} Job
 */

/** @type {typeof import("../e2e/node_modules/@playwright/test/index.js")} */
const { chromium } = createRequire(new URL("../e2e/", import.meta.url))("@playwright/test");

// Long enough that one turn's sweep is over before the next turn is written.
const PAUSE_MS = 1500;

/**
 * Runs in the page. Marks the first frame in which each selector matches.
 * @param {string[]} selectors
 */
function markFrames(selectors) {
  for (const selector of selectors) {
    const look = () => (document.querySelector(selector) ? performance.mark(selector) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  }
}

/**
 * Trades the token for the cookie without loading any asset. Gives the page's address, which has a secret path.
 * @param {BrowserContext} context
 * @param {string} link
 */
async function signIn(context, link) {
  const answer = await context.request.get(link, { maxRedirects: 0 });
  return new URL(answer.headers().location, link).href;
}

/**
 * Opens a page with an empty cache. Gives the seconds from navigation to each selector.
 * @param {Browser} browser
 * @param {Visit} visit
 */
async function open(browser, { url, hasToken, selectors }) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  const address = hasToken ? await signIn(context, url) : url;
  const page = await context.newPage();
  await page.addInitScript(markFrames, selectors);
  await page.goto(address, { waitUntil: "commit" });
  const seconds = [];
  for (const selector of selectors) {
    const mark = await page.waitForFunction((name) => performance.getEntriesByName(name)[0]?.startTime, selector);
    seconds.push(Number(await mark.jsonValue()) / 1000);
  }
  return { page, seconds };
}

/**
 * @param {Browser} browser
 * @param {Visit[]} visits
 */
async function timeVisits(browser, visits) {
  const times = [];
  for (const visit of visits) {
    const { page, seconds } = await open(browser, visit);
    await page.context().close();
    times.push(seconds);
  }
  return times;
}

/**
 * Gives the seconds from writing each turn to the frame in which the open list has it.
 * @param {Browser} browser
 * @param {Arrivals} arrivals
 */
async function timeArrivals(browser, { visit, file, turns }) {
  const { page } = await open(browser, visit);
  const times = [];
  for (const { marker, lines } of turns) {
    await page.waitForTimeout(PAUSE_MS);
    const written = Date.now();
    appendFileSync(file, lines);
    const shown = await page.waitForFunction(
      (text) => [...document.querySelectorAll(".row")].some((row) => row.textContent?.includes(text)) && Date.now(),
      marker,
    );
    times.push((Number(await shown.jsonValue()) - written) / 1000);
  }
  return times;
}

/** @type {Job} */
const job = JSON.parse(readFileSync(0, "utf8"));
const browser = await chromium.launch({ executablePath: job.chromium });
try {
  const times = job.arrivals ? await timeArrivals(browser, job.arrivals) : await timeVisits(browser, job.visits ?? []);
  console.log(JSON.stringify(times));
} finally {
  await browser.close();
}
