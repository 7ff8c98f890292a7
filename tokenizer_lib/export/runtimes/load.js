// npm install @huggingface/tokenizers
import { readFileSync } from "node:fs";
import { Tokenizer } from "@huggingface/tokenizers";

const saved = JSON.parse(readFileSync($file, "utf8"));
// This library has no ByteLevel normalizer. These stages do the same without it.
Object.assign(saved, $stages);
const tokenizer = new Tokenizer(saved, {});
const { ids } = tokenizer.encode("Hello world");
