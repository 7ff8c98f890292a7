// Runs after load.js, and answers each line of JSON with one.
import { createInterface } from "node:readline";

const answers = {
  encode: (texts) => texts.map((text) => tokenizer.encode(text, { add_special_tokens: false }).ids),
  wrapped: ([text, text_pair]) => {
    const encoding = tokenizer.encode(text, { text_pair, return_token_type_ids: true });
    return [encoding.ids, encoding.token_type_ids ?? null];
  },
};
for await (const line of createInterface({ input: process.stdin })) {
  const [question, texts] = JSON.parse(line);
  console.log(JSON.stringify(answers[question](texts)));
}
