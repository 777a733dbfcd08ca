"""Writes docs/reference from the commands, macros and model descriptions. With --check it only says what is stale."""

import argparse
import sys
from pathlib import Path

from columns import columns_page
from commands import commands_page
from settings import settings_page

REPOSITORY = Path(__file__).resolve().parents[2]
NOTICE = "<!-- Written by `make reference`. Edit the source that it names, not this page. -->\n\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    is_checking = parser.parse_args().check
    pages = {"commands": commands_page(), "settings": settings_page(REPOSITORY), "columns": columns_page(REPOSITORY)}
    for name, page in pages.items():
        file = REPOSITORY / "docs" / "reference" / f"{name}.md"
        if not is_checking:
            file.write_text(NOTICE + page, encoding="utf-8")
        elif file.read_text(encoding="utf-8") != NOTICE + page:
            sys.exit(f"{file.relative_to(REPOSITORY)} is stale. Run `make reference`.")


main()
