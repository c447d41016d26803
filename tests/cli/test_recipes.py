"""The code in docs/recipes.md is that of the examples, or runs."""
import unittest

import harness
import pages

PAGE = pages.read("docs/recipes.md")


class Recipes(pages.PageCase):
    def test_every_c_excerpt_stands_in_an_example(self):
        examples = " ".join(" ".join(path.read_text().split())
                            for path in (harness.SOURCE / "examples").glob("*.c"))
        excerpts = pages.blocks(PAGE, "c")
        self.assertTrue(excerpts)
        for excerpt in excerpts:
            self.assertTrue(" ".join(excerpt.split()) in examples, excerpt)

    def test_the_scripts_do_what_the_page_says(self):
        redis = self.enterContext(harness.Redis())
        page = PAGE.replace("redis://cache.internal:6379", redis.url)
        self.write("backup", "#!/bin/sh\nexit 1\n").chmod(0o755)
        urls = [self.write(f"site/page{i}", "").as_uri() for i in range(20)]
        self.write("urls.txt", "\n".join(urls))
        self.ration("take", "login:alice@example.com", "1/h")

        output = self.shell(page, "".join(pages.blocks(page, "sh")))

        self.ration("peek", "login:alice@example.com", "1/h")
        self.assertIn("\nrefunded\n", output)
        self.assertEqual(len(list(self.scratch.glob("page*"))), 20)
        self.assertEqual(redis.cli("GET", "shop:alice"), "1")
        self.assertTrue(output.endswith("accepted: 9 of 10 left, resets in 15m\n"), output)
        redis.stop()
        for policy, status in ("api", 0), ("login", 1):
            self.assertTrue(self.ration_json("take", "alice", "--config", "shop.ini", "--policy",
                                             policy, status=status)["degraded"])


if __name__ == "__main__":
    unittest.main()
