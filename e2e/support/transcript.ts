import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";

export function daysAgo(days: number): Date {
  return new Date(Date.now() - days * 86_400_000);
}

/** Writes a Claude Code transcript. Records are a second apart, and reach the file on `save`. */
export class Transcript {
  readonly id = randomUUID();
  readonly path: string;
  model = "claude-opus-4-5";
  /** What each response from here on is billed for. */
  usage?: { input_tokens: number; output_tokens: number };
  private time: number;
  private parent: string | null = null;
  private unsaved: string[] = [];

  constructor(
    folder: string,
    readonly cwd: string,
    start = daysAgo(5),
  ) {
    this.path = join(folder, `${this.id}.jsonl`);
    this.time = start.getTime();
  }

  prompt(text: string): this {
    return this.record("user", { content: text });
  }

  say(text: string): this {
    return this.assistant({ type: "text", text });
  }

  /** A prompt and its answer. */
  turn(prompt: string, answer = "Done."): this {
    return this.prompt(prompt).say(answer);
  }

  /** Turns named `Prompt 1` to `Prompt count`, oldest first. */
  turns(count: number): this {
    for (let number = 1; number <= count; number++) this.turn(`Prompt ${number}`);
    return this;
  }

  tool(name: string, input: object, result: string, isError = false): this {
    const id = `toolu_${randomUUID()}`;
    this.assistant({ type: "tool_use", id, name, input });
    return this.record("user", { content: [{ type: "tool_result", tool_use_id: id, content: result, is_error: isError }] });
  }

  edit(path: string, from: string, to: string, error?: string): this {
    return this.tool("Edit", { file_path: path, old_string: from, new_string: to }, error ?? "Updated.", !!error);
  }

  /** A command that fails with `error`, an edit, and the same command passing. */
  cure(error: string, path: string, from: string, to: string): this {
    const input = { command: "pytest" };
    return this.tool("Bash", input, `Exit code 1\n${error}`, true).edit(path, from, to).tool("Bash", input, "3 passed");
  }

  commit(id: string, subject: string): this {
    return this.tool("Bash", { command: `git commit -am '${subject}'` }, `[main ${id}] ${subject}\n 1 file changed`);
  }

  /** The agent asks, and the person picks the first option. */
  choose(question: string, labels: string[]): this {
    const id = `toolu_${randomUUID()}`;
    const questions = [{ question, options: labels.map((label) => ({ label })) }];
    this.assistant({ type: "tool_use", id, name: "AskUserQuestion", input: { questions } });
    const result = { content: [{ type: "tool_result", tool_use_id: id, content: "Answered." }] };
    return this.record("user", result, { toolUseResult: { questions, answers: { [question]: labels[0] } } });
  }

  interrupt(): this {
    return this.record("user", { content: [{ type: "text", text: "[Request interrupted by user]" }] });
  }

  /** Ends the turn as an error of the API does. */
  fail(): this {
    return this.assistant({ type: "text", text: "API Error: 529 Overloaded" }, { isApiErrorMessage: true });
  }

  title(customTitle: string): this {
    this.unsaved.push(JSON.stringify({ type: "custom-title", customTitle, sessionId: this.id }));
    return this;
  }

  save(): this {
    appendFileSync(this.path, `${this.unsaved.splice(0).join("\n")}\n`);
    return this;
  }

  private assistant(block: object, fields = {}): this {
    const message = { id: `msg_${randomUUID()}`, model: this.model, usage: this.usage, content: [block] };
    return this.record("assistant", message, fields);
  }

  private record(type: "user" | "assistant", message: object, fields = {}): this {
    const uuid = randomUUID();
    const timestamp = new Date((this.time += 1000)).toISOString();
    const place = { uuid, parentUuid: this.parent, sessionId: this.id, cwd: this.cwd, timestamp };
    this.unsaved.push(JSON.stringify({ type, ...place, ...fields, message: { role: type, ...message } }));
    this.parent = uuid;
    return this;
  }
}
