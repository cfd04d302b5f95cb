import inspect

import pytest

from kickbook import Bootstrap
from kickbook.book.source import source_of

MODULE = '''LIMIT: int = 3


class Box:
    @property
    def size(self):
        """Doubled."""
        width = 2
        height = width * LIMIT
        return height
'''


@pytest.fixture
def module(book):
    (book / "notebooks/boxes.py").write_text(MODULE)


def test_a_public_name_leads_to_the_code_that_runs():
    source = source_of("kickbook:Bootstrap")
    lines, first = inspect.getsourcelines(Bootstrap)
    assert (source.code + "\n", source.first_line) == ("".join(lines), first)


def test_a_method_a_constant_and_a_piece(module):
    assert source_of("boxes:Box.size").code.startswith("@property\ndef size(self):\n    ")
    assert source_of("boxes:LIMIT").code == "LIMIT: int = 3"
    piece = source_of("boxes:Box.size", "width", until="return")
    assert (piece.code, piece.first_line) == ("width = 2\nheight = width * LIMIT", 8)


@pytest.mark.parametrize(
    "missing", [["crates:Box"], ["boxes:Box.weight"], ["boxes:Box.size", "depth"], ["boxes"]]
)
def test_code_that_is_not_there_is_never_replaced_by_other_code(module, missing):
    with pytest.raises(LookupError):
        source_of(*missing)
