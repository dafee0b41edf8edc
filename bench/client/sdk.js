// The peer: @google/genai and jsonriver. Takes URL REQUESTS STREAMS, and prints what readers.cpp does.
import { readFileSync } from "node:fs";
import process from "node:process";
import { GoogleGenAI } from "@google/genai";
import { parse } from "jsonriver";

const [baseUrl, requests, streams] = process.argv.slice(2);
const gemini = new GoogleGenAI({ apiKey: "dummy", vertexai: false, httpOptions: { baseUrl } });
/** @type {number[]} */
let latencies = [];

/** @param {string} contents */
async function* textOf(contents) {
  const reply = await gemini.models.generateContentStream({ model: "gemini-3.5-flash-lite", contents });
  for await (const chunk of reply) yield chunk.text ?? "";
}

/** @param {unknown} value */
function completeCallback(value) {
  if (typeof value !== "string" || !value.startsWith("@")) return;
  latencies.push(Number(process.hrtime.bigint() - BigInt(value.slice(1))));
}

/** @param {string} prompt @param {number} count */
async function run(prompt, count) {
  const reader = async () => {
    while (count-- > 0) for await (const document of parse(textOf(prompt), { completeCallback })) void document;
  };
  await Promise.all(Array.from({ length: Number(streams) }, reader));
}

await run("warm up", Number(streams));
latencies = [];
const before = process.cpuUsage();
await run("go", Number(requests));
const { user, system } = process.cpuUsage(before);

latencies.sort((a, b) => a - b);
const p99 = (latencies[Math.floor(latencies.length * 0.99)] ?? 0) / 1000;
const peak = /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1];
process.stdout.write(`${latencies.length} ${user + system} ${p99} ${peak}\n`);
