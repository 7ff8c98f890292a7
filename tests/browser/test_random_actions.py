"""Whatever ordinary things a visitor does, a result's command is the form as it stood when its button was pressed."""

import random
import shlex

from playwright.sync_api import expect

from tokenizer_lib.corpus import SAMPLES
from tokenizer_lib.recipe import KINDS, Recipe
from tokenizer_lib.training.starting_recipe import choose_recipe

STEPS = 36
RIVALS = ["sample-code-bpe", "sample-manual-bpe", "sample-multilingual-unigram"]
TITLES = {KINDS[name].title: name for name in ("bpe", "char-bpe", "wordpiece")}
CONTROLS = ["train-corpus", "train-kind", "train-size", "train-rival", "train-preset", "train-lowercase"]


class Wanderer:
    """One browser tab. ``form`` is what its visitor has set, which is kept apart from what the page says.

    ``made`` has the name of every tokenizer that any tab has made.
    """

    def __init__(self, visitor, chance, folder, made):
        self.visitor, self.chance, self.folder = visitor, chance, folder
        self.form = {"corpus": "code", "kind": "bpe", "lowercase": False}
        self.command, self.made = None, made
        self.choose_rival()
        self.type_size()
        visitor.unfold("Presets")

    def choose_sample(self):
        self.form["corpus"] = self.chance.choice(list(SAMPLES))
        self.visitor.choose("train-corpus", f"Sample: {SAMPLES[self.form['corpus']]}")

    def choose_kind(self):
        title = self.chance.choice(list(TITLES))
        self.form["kind"] = TITLES[title]
        self.visitor.choose("train-kind", title)

    def choose_rival(self):
        self.form["rival"] = self.chance.choice(RIVALS)
        self.visitor.choose("train-rival", self.form["rival"])

    def type_size(self):
        self.form["size"] = self.chance.randrange(1500, 2000)
        self.visitor.fill("train-size", self.form["size"])

    def tick(self):
        self.form["lowercase"] = not self.form["lowercase"]
        self.visitor["train-lowercase"].locator("input").click()

    def tab_through(self):
        self.visitor.value(self.chance.choice(CONTROLS)).focus()
        for _ in range(self.chance.randint(1, 4)):
            self.visitor.page.keyboard.press("Tab")
        self.visitor.page.evaluate("document.activeElement.blur()")

    def upload(self):
        """It does not wait for the file to arrive."""
        file = self.folder / f"notes{self.chance.randrange(10**6)}.txt"
        file.write_text("\n".join(f"{file.stem} line {n} of {n * 13}" for n in range(300)))
        self.form["corpus"] = file.name
        self.visitor.upload("train-corpus-upload", file)

    def reload(self):
        # A reload breaks off an upload, which another test covers.
        expect(self.visitor["train-corpus-upload"]).not_to_contain_text("Uploading")
        self.visitor.reload()
        self.visitor.unfold("Presets")
        self.check_result()

    def run(self):
        expect(self.visitor.value("train-size")).to_have_value(str(self.form["size"]))
        expect(self.visitor.run("train")).to_have_text("")
        self.command = self.visitor.command("train-details")
        words = shlex.split(self.command)

        def flag(name):
            return words[words.index(name) + 1] if name in words else None

        assert (flag("--sample") or words[2], flag("--against")) == (self.form["corpus"], self.form["rival"])
        said = {"kind": flag("--kind"), "vocab_size": flag("--vocab-size") and int(flag("--vocab-size"))}
        said["lowercase"] = True if "--lowercase" in words else False if "--no-lowercase" in words else None
        recipe = choose_recipe(preset=flag("--preset"), **{name: one for name, one in said.items() if one is not None})
        assert recipe == Recipe(kind=self.form["kind"], vocab_size=self.form["size"], lowercase=self.form["lowercase"])

        self.note_tokenizer()

    def take_a_size(self):
        if not self.command:
            return
        slider = self.visitor["train-sizes"].get_by_role("slider")
        others = set(range(int(slider.get_attribute("max")) + 1)) - {int(slider.get_attribute("value"))}
        slider.fill(str(self.chance.choice(sorted(others)[-12:])))
        self.visitor.press("train", "train-sizes", "Take")
        self.form["size"] = int(self.visitor.value("train-size").input_value())
        self.command = self.visitor.command("train-details")
        assert f"--vocab-size {self.form['size']} " in self.command
        self.note_tokenizer()

    def note_tokenizer(self):
        self.made.add(self.visitor["train-verdict"].locator(".tw-about").inner_text().partition(" · ")[0])
        assert set(self.visitor.own_tokenizers()) == self.made

    def check_result(self):
        if self.command:
            expect(self.visitor["train-details"].locator(".tw-code code").last).to_have_text(self.command)


ACTIONS = [
    *(Wanderer.choose_sample, Wanderer.choose_kind, Wanderer.choose_rival, Wanderer.type_size, Wanderer.tick),
    *(Wanderer.tab_through, Wanderer.upload, Wanderer.reload, Wanderer.run, Wanderer.run, Wanderer.take_a_size),
]


def test_every_result_matches_the_form_that_was_shown_and_no_tokenizer_disappears(visit, tmp_path):
    chance, made = random.Random(1), set()
    tabs = [Wanderer(visit(), chance, tmp_path, made)]
    for step in range(STEPS):
        if step == STEPS // 4:
            tabs.append(Wanderer(tabs[0].visitor.second_tab(), chance, tmp_path, made))
        tab, action = chance.choice(tabs), chance.choice(ACTIONS)
        tab.visitor.page.bring_to_front()
        action(tab)
    for tab in tabs:
        tab.check_result()
        tab.run()
