import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(readFileSync(new URL("../syntaxes/aadl.tmLanguage.json", import.meta.url))),
}).loadGrammar("source.aadl");

/** Each coloured piece of a line, with the first part of its scope. */
function pieces(line) {
  const tokens = grammar.tokenizeLine(line, textmate.INITIAL).tokens.filter((it) => it.scopes.length > 1);
  return tokens.map((it) => `${line.slice(it.startIndex, it.endIndex)}:${it.scopes[1].split(".")[0]}`).join(" ");
}

test("keywords ignore letter case, and names that contain them stay plain", () => {
  assert.equal(pieces("in_port: IN Data port; -- end"), "IN:storage Data:storage port:storage -- end:comment");
});

test("properties, numbers and ranges", () => {
  assert.equal(pieces("A::B => 1.5..16#FF#;"), "A:entity B:support =>:keyword 1.5:constant ..:keyword 16#FF#:constant");
});

test("annexes and strings hide their content", () => {
  assert.equal(pieces('{**end**} "--" end'), '{**:string end:string **}:string ":string --:string ":string end:keyword');
});
