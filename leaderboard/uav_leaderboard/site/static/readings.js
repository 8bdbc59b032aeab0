// Setting texts side by side: a method's reading against the gold, and a masked prompt against the instruction.
"use strict";

const LEAST_LIKENESS = 0.4;
const wordsOf = (text) => text.match(/[\p{L}\p{N}_]+(?:[.,]\d+)?|[^\p{L}\p{N}_]/gu) ?? [];
const isWord = (token) => /[\p{L}\p{N}]/u.test(token);

/** The index pairs of a longest common subsequence. */
function common(one, other) {
  const rest = Array.from({ length: one.length + 1 }, () => new Uint16Array(other.length + 1));
  for (let i = one.length - 1; i >= 0; i--) {
    for (let j = other.length - 1; j >= 0; j--) rest[i][j] = one[i] === other[j] ? rest[i + 1][j + 1] + 1 : Math.max(rest[i + 1][j], rest[i][j + 1]);
  }
  const pairs = [];
  for (let i = 0, j = 0; i < one.length && j < other.length; ) {
    if (one[i] === other[j]) pairs.push([i++, j++]);
    else if (rest[i + 1][j] >= rest[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}

const plainWords = (text) => wordsOf(text.toLowerCase()).filter(isWord);

/** Each gold sentence with the one most like it, if any is; then those that only the method has. */
function paired(gold, own) {
  const [ours, theirs] = [gold, own].map((sentences) => sentences.map(plainWords));
  const candidates = ours.flatMap((a, i) => theirs.map((b, j) => ({ i, j, likeness: (2 * common(a, b).length) / (a.length + b.length) })));
  const [partners, used] = [new Map(), new Set()];
  for (const { i, j, likeness } of candidates.sort((a, b) => b.likeness - a.likeness)) {
    if (likeness >= LEAST_LIKENESS && !partners.has(i) && !used.has(j)) {
      partners.set(i, own[j]);
      used.add(j);
    }
  }
  return [...gold.map((sentence, i) => [sentence, partners.get(i)]), ...own.filter((_, j) => !used.has(j)).map((sentence) => [undefined, sentence])];
}

/** The sentence, with the words that the other lacks marked. */
function marked(sentence, other) {
  if (sentence === undefined) return html("i", {}, "nothing");
  if (other === undefined) return html("mark", {}, sentence);
  const shared = new Set(common(plainWords(sentence), plainWords(other)).map(([i]) => i));
  let count = 0;
  return wordsOf(sentence).map((token) => (isWord(token) && !shared.has(count++) ? html("mark", {}, token) : token));
}

function drawReadings(gold, reading) {
  const rows = reading.sentences
    ? paired(gold.sentences, reading.sentences).map(([ours, theirs]) => [marked(ours, theirs), marked(theirs, ours)])
    : gold.sentences.map((sentence) => [sentence]);
  const headings = reading.sentences ? ["Gold", "The method's reading"] : ["Gold"];
  const row = (tag) => (cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return [
    html("table", { class: "readings" }, html("thead", {}, row("th")(headings)), html("tbody", {}, rows.map(row("td")))),
    !reading.sentences && hint(reading.unreadable ?? "The method gave no TaskIR."),
    verbatim(reading.raw),
  ];
}

/** For a prompt that is the instruction with letters and numbers in place of some words: what each stands for. */
function placeholderKey(prompt, instruction) {
  const [masked, spoken] = [prompt.split(" ? ")[0], instruction].map((text) => wordsOf(text).filter(isWord));
  if (masked.length > 2 * spoken.length) return null;
  const isPlaceholder = (word) => /^([A-Z]|\d+)$/.test(word);
  const folded = spoken.map((word) => word.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase());
  const pairs = common(masked, folded);
  if (common(masked, spoken).length === spoken.length || pairs.length < masked.filter((word) => !isPlaceholder(word)).length / 2) return null;
  const key = new Map();
  [...pairs, [masked.length, spoken.length]].forEach(([i, j], number) => {
    const [lastI, lastJ] = pairs[number - 1] ?? [-1, -1];
    const [names, words] = [masked.slice(lastI + 1, i), spoken.slice(lastJ + 1, j).join(" ")];
    if (names.some(isPlaceholder) && words && !key.has(names.join(" "))) key.set(names.join(" "), words);
  });
  return key.size && html("p", { class: "hint placeholders" }, `Key: ${[...key].map(([name, words]) => `${name} = ${words}`).join("; ")}`);
}
