"""Cases for test_skips.py to run."""

import unittest


class Some(unittest.TestCase):
    def test_passes(self) -> None:
        self.assertTrue(self.id())

    def test_skips(self) -> None:
        """This line comes between the name and the reason."""
        self.skipTest("it isn't Tuesday")


@unittest.skip("the whole class")
class Decorated(unittest.TestCase):
    def test_skips(self) -> None:
        self.fail()


if __name__ == "__main__":
    unittest.main()
