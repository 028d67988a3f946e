"""The Markdown of gemmprof compare, as GitHub's own parser reads it."""

import os
import subprocess
import unittest
from xml.etree import ElementTree

from support import HOSTILE, PRINTED, UNPRINTABLE, ProgramTest, find_tool, h100_report, rows_of

CMARK = find_tool("cmark-gfm")


def text_of(node):
    return "".join(node.itertext())


class Markdown(ProgramTest):
    def rendered(self, label, name="new.json"):
        self.save("old.json", h100_report(rows_of(m=1) + rows_of(m=2)))
        rows = rows_of(m=1) + rows_of(m=2, ratio=1, labels={"layer": label}, kernel=label)
        self.save(name, h100_report(rows, {"note": label}))
        self.gemmprof("compare", "old.json", name, "--output=gate.md", status=1)
        extensions = ["-e", "table", "-e", "strikethrough", "-e", "autolink"]
        html = subprocess.check_output([CMARK, "--unsafe", *extensions, self.folder / "gate.md"])
        return ElementTree.fromstring(b"<body>" + html + b"</body>")

    def test_has_the_verdict_and_a_line_for_each_change(self):
        page = self.rendered("qkv")
        self.assertEqual(text_of(page[0]), "Failed at a threshold of 3%: 1 slower, 1 unchanged.")
        change, problem, evidence, kernel = map(text_of, page.iter("td"))
        self.assertEqual((change, kernel), ("slower", "qkv, was ours"))
        self.assertRegex(problem + evidence, r"^2 x 4096 x 4096 .*layer=qkv\+25.0%")

    def test_users_text_stays_text(self):
        usual = [node.tag for node in self.rendered("plain").iter()]
        name = os.fsdecode(b"`|_a_" + UNPRINTABLE)
        for label in (HOSTILE, "*a* _b_ ~~c~~ [d](e) &lt; www.example.com", "ends in \\", "``"):
            with self.subTest(label):
                page = self.rendered(label, name)
                self.assertEqual([node.tag for node in page.iter()], usual)
                self.assertIn(f"layer={label}", text_of(page.find("table")))
                self.assertIn(
                    f"`|_a_{PRINTED}: NVIDIA H100, note={label}", text_of(page.find("ul"))
                )


if __name__ == "__main__":
    unittest.main()
