// The WebAssembly module by itself, without a browser.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { compressedSize, REPOSITORY, SITE } from "../tools/site.js";
import { command } from "./support.js";

const module = new WebAssembly.Module(readFileSync(`${SITE}/gridrule.wasm`));
const { memory, gridrule_buffer, gridrule_respond } = new WebAssembly.Instance(module).exports;
const KINDS = "cell open = '.'\ncell wall = '#'\nprint count(wall)\n";
const room = [500, 500];

function ask(name, request) {
  const bytes = Buffer.from(JSON.stringify({ [name]: request }));
  const start = gridrule_buffer(bytes.length);
  bytes.copy(Buffer.from(memory.buffer), start);
  const length = gridrule_respond();
  const reply = gridrule_buffer(length);
  return JSON.parse(Buffer.from(memory.buffer, reply, length));
}

function job(rules, input, rest) {
  return { rules, input, params: {}, seed: "0", case: 1, show: "", ...rest };
}

function printed(job) {
  assert.deepEqual(ask("run", { job }), { ok: null });
  for (let [text, steps] = ["", 1]; ; steps = Math.min(2 * steps, 2 ** 60)) {
    const lot = ask("print", { steps }).ok;
    text += lot.text;
    if (lot.isOver) return { text, code: lot.problems[0]?.code };
  }
}

test("the module imports nothing, so it has no clock, files or network", () => {
  assert.deepEqual(WebAssembly.Module.imports(module), []);
});

test("the compressed download is under 1.5 MB", () => {
  assert.ok(compressedSize() < 1_500_000, `it is ${compressedSize()} bytes`);
});

test("with 32-bit addresses, the files of the language's tests print and fail as in the command", () => {
  let count = 0;
  for (const folder of ["tests/semantics", "tests/problems"]) {
    for (const name of readdirSync(`${REPOSITORY}/${folder}`).filter((name) =>
      name.endsWith(".rules"),
    )) {
      const rules = readFileSync(`${REPOSITORY}/${folder}/${name}`, "utf8");
      for (const [nth, { input, params, seed }] of ask("analyse", {
        rules,
      }).ok.file.examples.entries()) {
        const ran = command("run", `${folder}/${name}`, "--example", String(nth + 1));
        const wanted = { text: ran.stdout, code: /^error\[(.*?)\]/m.exec(ran.stderr)?.[1] };
        assert.deepEqual(printed(job(rules, input, { params, seed })), wanted, name);
        count++;
      }
    }
  }
  assert.ok(count > 200);
});

test("painting changes only the cells, and keeps the layout", () => {
  const sized = `read rows, cols\nread grid[rows, cols] of chars\nread n\n${KINDS}`;
  for (const [rules, input, cells, word, painted] of [
    [sized, "2 3\n...\n...\n7\n", [0, 5], "#", "2 3\n#..\n..#\n7\n"],
    [sized, "2 2\n  . .\n  . .\n7", [1], "#", "2 2\n  . #\n  . .\n7\n"],
    [sized, "2 3\n.x.\n...\n7\n", [1], ".", "2 3\n...\n...\n7\n"],
    [sized, "2 3\n.\n", [2], "#", "2 3\n..#\n...\n"],
    ["read grid of numbers as h\nprint sum(h)", "10, 20\n30, 40\n", [0, 1], "5", "5, 5\n30, 40\n"],
    [`read grid[2, _, _] of chars\n${KINDS}`, "..\n\n..\n", [3], "#", "..\n\n.#\n"],
    [KINDS, "é#\n..\n", [0, 99], ".", ".#\n..\n"],
  ]) {
    assert.deepEqual(ask("paint", { job: job(rules, input), cells, word }), { ok: painted });
  }
});

test("resizing mends the numbers that give the size", () => {
  for (const [reads, input, resized] of [
    ["read grid of chars", "#\n", "#..\n...\n"],
    ["read grid of chars", "", "...\n...\n"],
    ["read w, h, k\nread grid[h, w] of chars", "1 3 1\n#\n#\n#\n", "3 2 1\n#..\n#..\n"],
    ["read n\nread grid[n, n] of chars", "1\n#\n", "2\n#.\n..\n"],
    ["read grid[1, _] of chars", "#\n", "#..\n"],
  ]) {
    const reply = ask("resize", { job: job(`${reads}\n${KINDS}`, input), rows: 2, cols: 3 });
    assert.deepEqual(reply, { ok: resized });
  }
});

test("the chosen case is painted", () => {
  const second = job(`cases counted\nread grid[1, 2] of chars\n${KINDS}`, "2\n..\n..\n", {
    case: 2,
  });
  assert.equal(ask("paint", { job: second, cells: [0], word: "#" }).ok, "2\n..\n#.\n");
});

test("mistakes in the grid to paint have a shade of their own", () => {
  const { figure, frame } = ask("sketch", { job: job(KINDS, ".#\nx\n"), room }).ok;
  const wrong = figure.colors.length - 1;
  assert.deepEqual(frame.shades, [0, 1, wrong, wrong]);
  assert.deepEqual(frame.labels, [".", "#", "x", "?"]);
});

test("a number that does not fit 32 bits is not cut short", () => {
  const [n, kinds] = [2 ** 32 + 1, "cell a glyph '.'\ncell b glyph '#'\n"];
  for (const [rules, input, wanted] of [
    [`fill grid[${n}, 1]\nprint rows`, "", "memory-limit"],
    ["read n\nread grid[n, 1] of chars\nprint rows", `${n}\n.\n`, "input-too-large"],
    ["read n\nread xs[n] of numbers\nfill grid[1, 1]\nprint xs", `${n}\n1\n`, "input-ends"],
    [`fill grid[3, 3]\nedges wrap\nprint sum(count(true in cross(${n})))`, "", "too-large"],
    [
      `fill grid[1, 1]\n${kinds}edges grow a\nstart [0, 0] -> b\nstart [0, ${n}] -> b\nprint grid`,
      "",
      "memory-limit",
    ],
    [`fill grid[3, 3]\n${kinds}start segment(0, 0, 0, ${n}) -> b\nprint count(b)`, "", "3\n"],
    [`fill grid[3, 3]\nchoose c in subsets(true, ${n})\nprint 1`, "", "1\n"],
  ]) {
    const { text, code } = printed(job(rules, input));
    assert.equal(code ?? text, wanted, rules);
  }
  const read = job(`read a, b\nread grid[a, b] of chars\n${KINDS}`, `${n} 1\n.\n`);
  assert.match(ask("sketch", { job: read, room }).problems[0].message, /at most 40000 cells/);
});

test("a cycle is leapt over, or found never to stop, however short the first lots are", () => {
  const blinker = `${KINDS}rule open -> wall\nrule wall -> open\n`;
  assert.equal(printed(job(blinker, ".\n")).code, "never-stops");
  const long = job(`${blinker}stop after 10 ^ 15 + 1`, ".\n");
  assert.equal(printed(long).text, "1\n");
  ask("view", { job: long });
  assert.deepEqual(ask("scout", { steps: 2 ** 60 }).ok, { end: 1e15 + 1, isOver: true });
  for (const [time, label] of [
    [1e15, "."],
    [7, "#"],
    [1e9 + 1, "#"],
  ]) {
    assert.deepEqual(ask("picture", { time, room }).ok.frame.labels, [label]);
  }
});

test("a run that fails is shown up to the step before", () => {
  const rules = "fill grid[1, 1]\nfield n = 5\nrule true -> n = n - 1 + 0 // n\nstop after 100";
  ask("view", { job: job(rules, "") });
  assert.deepEqual(ask("scout", { steps: 1000 }).ok, { end: 5, isOver: true });
  for (const [time, label] of [
    [99, "0"],
    [2, "3"],
    [0, "5"],
  ]) {
    assert.deepEqual(ask("picture", { time, room }).ok.frame.labels, [label]);
  }
});

test("hexagons are hexagons, and layers lie side by side", () => {
  const cells = (name) => {
    const { rules } = ask("gallery", {}).ok.find((file) => file.name === name);
    const shown = job(rules, ask("analyse", { rules }).ok.file.examples[0].input);
    ask("view", { job: shown });
    return [ask("picture", { time: 0, room }), ask("sketch", { job: shown, room })].map(
      (reply) => reply.ok.figure.cells,
    );
  };
  assert.deepEqual(
    cells("hex-walls").map(({ outline }) => outline.length),
    [6, 6],
  );
  assert.deepEqual(
    cells("dungeon").map(({ layers }) => layers.length),
    [2, 2],
  );
});
