// Google's SDK speaks HTTP/1.1, so nghttpx stands between it and the simulator.
import { ApiError, GoogleGenAI, type Content, type Interactions } from "@google/genai";
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

const runnel = process.env.RUNNEL ?? "runnel";
const model = "gemini-3.5-flash-lite";
const document = '{"city":"Zürich 🚋","note":"<b>two</b>\\nlines","fare":4.60}';

const scratch = mkdtempSync(join(tmpdir(), "runnel-interop-"));
after(() => rmSync(scratch, { recursive: true }));
const documentFile = join(scratch, "document.json");
writeFileSync(documentFile, document);

interface Service {
  sdk: GoogleGenAI;
  /** Runs `runnel ask` against the same simulator, and gives the outcome. */
  ask: (...args: string[]) => string;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function untilListening(port: number): Promise<void> {
  for (let tries = 0; ; tries++) {
    const socket = connect(port, "127.0.0.1");
    try {
      await once(socket, "connect");
      return;
    } catch (error) {
      if (tries > 600) throw error;
      await sleep(50);
    } finally {
      socket.destroy();
    }
  }
}

async function serve(t: TestContext, ...options: string[]): Promise<Service> {
  const sim = spawn(runnel, ["sim", "--document", documentFile, "--piece-bytes", "7", ...options]);
  t.after(() => sim.kill());
  const [line] = (await once(createInterface(sim.stdout), "line")) as [string];
  const { url } = JSON.parse(line) as { url: string };

  const port = await freePort();
  const front = spawn("nghttpx", [
    "--conf=/dev/null",
    "--single-process",
    `--frontend=127.0.0.1,${port};no-tls`,
    `--backend=127.0.0.1,${new URL(url).port};;proto=h2`,
  ]);
  t.after(() => front.kill());
  await untilListening(port);

  return {
    sdk: new GoogleGenAI({
      apiKey: "dummy",
      vertexai: false,
      httpOptions: { baseUrl: `http://127.0.0.1:${port}` },
    }),
    ask: (...args) => {
      const { stdout } = spawnSync(runnel, ["ask", "--base-url", url, "-o", "result", ...args], {
        env: { GEMINI_API_KEY: "dummy" },
        encoding: "utf8",
      });
      return (JSON.parse(stdout) as { outcome: string }).outcome;
    },
  };
}

async function textOf(chunks: AsyncIterable<{ text?: string }>): Promise<string> {
  let text = "";
  for await (const chunk of chunks) text += chunk.text ?? "";
  return text;
}

function load<Entry>(file: string): Entry[] {
  return JSON.parse(readFileSync(file, "utf8")) as Entry[];
}

function signaturesIn(history: unknown): string[] {
  return JSON.stringify(history).match(/(?<=[sS]ignature":")[^"]+/g) ?? [];
}

function damaged<History>(history: History): History {
  const [signature = ""] = signaturesIn(history);
  return JSON.parse(JSON.stringify(history).replace(signature, `++++${signature.slice(4)}`));
}

function userStep(text: string): Interactions.Step {
  return { type: "user_input", content: [{ type: "text", text }] };
}

test("the SDK reads generateContent, streamed and whole", async (t) => {
  const { sdk } = await serve(t, "--thought", "Looking it up.", "--escape-unicode");
  const request = { model, contents: "Where?" };
  assert.equal(await textOf(await sdk.models.generateContentStream(request)), document);
  assert.equal((await sdk.models.generateContent(request)).text, document);
});

test("the SDK follows continuation tokens", async (t) => {
  const { sdk } = await serve(t, "--leg", "12", "--leg", "30");
  const request = { model, contents: "Where?", config: { maxOutputTokens: 1000 } };
  assert.equal(await textOf(await sdk.models.generateContentStream(request)), document);
});

test("the SDK reads Interactions, streamed and whole", async (t) => {
  const { sdk } = await serve(t);
  let text = "";
  let status = "";
  for await (const event of await sdk.interactions.create({ model, input: "Hi", stream: true })) {
    if (event.event_type === "step.delta" && event.delta.type === "text") text += event.delta.text;
    if (event.event_type === "interaction.completed") status = event.interaction.status;
  }
  assert.deepEqual([text, status], [document, "completed"]);
  assert.equal((await sdk.interactions.create({ model, input: "Hi" })).output_text, document);
});

test("the SDK answers a signed call on generateContent", async (t) => {
  const { sdk } = await serve(t, "--call", 'fare={"zone":110}');
  const chat = sdk.chats.create({ model });
  const calls = [];
  for await (const chunk of await chat.sendMessageStream({ message: "How much?" })) {
    calls.push(...(chunk.functionCalls ?? []));
  }
  assert.deepEqual(calls.map(({ name, args }) => [name, args]), [["fare", { zone: 110 }]]);

  const message = { functionResponse: { id: calls[0].id, name: "fare", response: { output: 4.6 } } };
  const forged = sdk.chats.create({ model, history: damaged(chat.getHistory()) });
  await assert.rejects(forged.sendMessage({ message }), (error: ApiError) => error.status === 400);
  assert.equal(await textOf(await chat.sendMessageStream({ message })), document);
});

test("the SDK answers a signed call on Interactions", async (t) => {
  const { sdk } = await serve(t, "--call", 'fare={"zone":110}');
  const first = await sdk.interactions.create({ model, input: "How much?", store: false });
  const call = first.steps?.find((step) => step.type === "function_call");
  assert.deepEqual([first.status, call?.arguments], ["requires_action", { zone: 110 }]);

  const input: Interactions.Step[] = [
    userStep("How much?"),
    ...(first.steps ?? []),
    { type: "function_result", call_id: call?.id ?? "", name: "fare", result: "4.60" },
  ];
  await assert.rejects(sdk.interactions.create({ model, input: damaged(input) }), /Corrupted/);
  assert.equal((await sdk.interactions.create({ model, input })).output_text, document);
});

test("a generateContent history moves from runnel to the SDK and back", async (t) => {
  const { sdk, ask } = await serve(t);
  const file = join(scratch, "contents.json");
  assert.equal(ask("--history", file, "One"), "complete");

  const chat = sdk.chats.create({ model, history: load<Content>(file) });
  assert.equal(await textOf(await chat.sendMessageStream({ message: "Two" })), document);
  const theirs = chat.getHistory();
  writeFileSync(file, JSON.stringify(theirs, null, 2));

  assert.equal(ask("--history", file, "Three"), "complete");
  assert.deepEqual(load<Content>(file).slice(0, theirs.length), theirs);
  assert.equal(new Set(signaturesIn(load(file))).size, 3);

  writeFileSync(file, JSON.stringify(damaged(theirs)));
  assert.equal(ask("--history", file, "Three"), "error");
});

test("an Interactions history moves from runnel to the SDK and back", async (t) => {
  const { sdk, ask } = await serve(t);
  const file = join(scratch, "steps.json");
  assert.equal(ask("--api", "interactions", "--history", file, "One"), "complete");

  const input = [...load<Interactions.Step>(file), userStep("Two")];
  const reply = await sdk.interactions.create({ model, input, store: false });
  const theirs = [...input, ...(reply.steps ?? [])];
  writeFileSync(file, JSON.stringify(theirs, null, 2));

  assert.equal(ask("--api", "interactions", "--history", file, "Three"), "complete");
  assert.deepEqual(load(file).slice(0, theirs.length), theirs);
  assert.equal(new Set(signaturesIn(load(file))).size, 3);
});
