"""`webcrawl report` and `webcrawl rank`, which are made from the registry of reports."""

import click

from webcrawl.cli.parameters import job_argument, writes_rows
from webcrawl.repository.job import Job
from webcrawl.results.reports.registry import REPORTS


class _Reports(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Accept `report NAME JOB` as well as `report JOB NAME`."""
        if len(args) > 1 and args[0] in self.commands and args[1] not in self.commands:
            args = args if args[1].startswith("-") else [args[1], args[0], *args[2:]]
        return super().parse_args(ctx, args)


def _command(name: str) -> click.Command:
    entry = REPORTS[name]
    make = click.command(name, params=[*entry.options], help=f"{entry.about}.")
    return make(writes_rows(entry.run))


rank = job_argument(_command("rank"))
_SUBCOMMANDS = [_command(name) for name in REPORTS if name != "rank"]


@click.group(cls=_Reports, commands=_SUBCOMMANDS, subcommand_metavar="NAME [OPTIONS]")
@job_argument
@click.pass_context
def report(context: click.Context, job: Job) -> None:
    """Report on a job. `webcrawl report JOB NAME --help` has each report's options."""
    context.obj = job
