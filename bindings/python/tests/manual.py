"""The code of docs/python.md."""
import re

import harness

PAGE = (harness.SOURCE / "docs/python.md").read_text()


def blocks(language):
    """The code under each heading that has some."""
    section = r"^#+ ([^\n]+)\n((?:```.*?```\n|(?!#)[^\n]*\n)*)"
    found = {title: re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)
             for title, text in re.findall(section, PAGE, re.M | re.S)}
    return {title: "".join(code) for title, code in found.items() if code}
