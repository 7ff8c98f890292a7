from tests.support.needs import T5, pretrained


def test_a_deleted_first_character_does_not_shift_the_offsets():
    texts = [segment.text for segment in pretrained(T5).split("\x07the cat") if segment.ids]
    assert [text.strip() for text in texts] == ["the", "cat"]
