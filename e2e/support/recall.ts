import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { Transcript } from "./transcript";

const BINARIES = resolve(process.env.RECALL_BIN || join(import.meta.dirname, "../../target/debug"));

export function scratchFolder(): string {
  return realpathSync(mkdtempSync(join(tmpdir(), "recall-e2e-")));
}

/** Recall's programs, run in a scratch home with nothing of the real environment. */
export class Recall {
  readonly home = scratchFolder();
  readonly data = join(this.home, "data");
  readonly env: NodeJS.ProcessEnv = { HOME: this.home, TMPDIR: this.home, RECALL_HOME: this.data, TZ: "UTC" };
  private server?: ChildProcess;
  private link?: URL;

  get origin(): string | undefined {
    return this.link?.origin;
  }

  /** A link to `path` that also signs the browser in. */
  url(path: string): string {
    if (!this.link) throw new Error("The server has not been started.");
    const url = new URL(path, this.link);
    url.searchParams.set("token", this.link.searchParams.get("token") ?? "");
    return url.href;
  }

  /** Starts a Claude Code session that works in `cwd`. */
  session(cwd = "/work/shop", start?: Date): Transcript {
    const folder = join(this.home, ".claude/projects", cwd.replace(/[^A-Za-z0-9]/g, "-").slice(0, 200));
    mkdirSync(folder, { recursive: true });
    return new Transcript(folder, cwd, start);
  }

  /** Writes a file in the home, and returns its full path. */
  write(name: string, text: string): string {
    const path = join(this.home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  /** With no deadline to speak of, so that a busy machine does not silence it. */
  enableMemory(): void {
    this.write("data/config.toml", "[memory]\nenabled = true\ndeadline_ms = 60000\n");
  }

  async run(...args: string[]): Promise<string> {
    return (await promisify(execFile)(join(BINARIES, "recall"), args, { env: this.env, cwd: this.home })).stdout;
  }

  /** What a command prints with `--json`. */
  async json<T>(...args: string[]): Promise<T> {
    return JSON.parse(await this.run(...args, "--json")) as T;
  }

  /** What the server's API answers. */
  async api<T>(path: string): Promise<T> {
    const headers = { authorization: `Bearer ${this.link?.searchParams.get("token")}` };
    return (await (await fetch(`${this.origin}/api/v1${path}`, { headers })).json()) as T;
  }

  /** Hands recall-hook a prompt, as Claude Code does before it writes anything. Returns what the agent is told. */
  async submit(session: Transcript, prompt: string): Promise<string> {
    const hook = promisify(execFile)(join(BINARIES, "recall-hook"), { env: this.env, cwd: this.home });
    const event = { session_id: session.id, transcript_path: session.path, cwd: session.cwd, prompt };
    hook.child.stdin?.end(JSON.stringify({ hook_event_name: "UserPromptSubmit", ...event }));
    return (await hook).stdout;
  }

  /** Takes any free port at first, and the same one after a stop. */
  async serve(...flags: string[]): Promise<void> {
    const args = ["serve", "--port", this.link?.port ?? "0", "--no-open", ...flags];
    const server = spawn(join(BINARIES, "recall"), args, { env: this.env, cwd: this.home });
    this.server = server;
    let errors = "";
    server.stderr.on("data", (chunk) => (errors += String(chunk)));
    this.link = new URL(
      await new Promise<string>((resolve, reject) => {
        createInterface(server.stdout).once("line", resolve);
        server.once("error", reject);
        server.once("close", () => reject(new Error(`recall serve printed no link: ${errors}`)));
      }),
    );
  }

  /** Imports first, so that the first page already holds the whole history. */
  async start(): Promise<void> {
    await this.run("import");
    await this.serve();
  }

  async stop(): Promise<void> {
    const server = this.server;
    if (server?.kill("SIGKILL")) await once(server, "exit");
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.home, { recursive: true, force: true });
  }
}
