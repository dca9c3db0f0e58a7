"""The number of the format in which jobs and crawls in Redis are stored."""

from webcrawl.core.errors import UserError

FORMAT = 2


def check_format(version: int, subject: str) -> int:
    """Return `version`, or raise UserError if it is newer than this program."""
    if version > FORMAT:
        raise UserError(
            f"{subject} has format {version}, and this webcrawl reads formats up to {FORMAT}. "
            "It was made by a newer release: upgrade webcrawl."
        )
    return version
