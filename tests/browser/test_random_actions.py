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
    """One browser tab. ``form`` is what its visitor has set, which is kept apart from what the page says."""

    def __init__(self, visitor, chance, folder):
        self.visitor, self.chance, self.folder = visitor, chance, folder
        self.form = {"corpus": "manual", "kind": "bpe", "lowercase": False}
        self.command = None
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
        if self.form["corpus"] not in SAMPLES:  # a reload breaks off an upload, which another test covers
            expect(self.visitor.value("train-corpus")).to_have_value(self.form["corpus"])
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

    def check_result(self):
        if self.command:
            expect(self.visitor["train-details"].locator(".tw-code code").last).to_have_text(self.command)


ACTIONS = [
    *(Wanderer.choose_sample, Wanderer.choose_kind, Wanderer.choose_rival, Wanderer.type_size, Wanderer.tick),
    *(Wanderer.tab_through, Wanderer.upload, Wanderer.reload, Wanderer.run, Wanderer.run),
]


def test_every_result_matches_the_form_that_was_shown(visit, tmp_path):
    chance = random.Random(1)
    tabs = [Wanderer(visit(), chance, tmp_path)]
    for step in range(STEPS):
        if step == STEPS // 4:
            tabs.append(Wanderer(tabs[0].visitor.second_tab(), chance, tmp_path))
        tab, action = chance.choice(tabs), chance.choice(ACTIONS)
        tab.visitor.page.bring_to_front()
        action(tab)
    for tab in tabs:
        tab.check_result()
        tab.run()
