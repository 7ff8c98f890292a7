from typing import Annotated

import typer

from tokenizer_lib.cli.commands.push import ReplaceFlag, RepoArgument, agrees_to_replace
from tokenizer_lib.cli.options import JsonFlag
from tokenizer_lib.cli.output import print_json, progress_bar, say
from tokenizer_lib.wording import counted


def command(
    repo: RepoArgument,
    public: Annotated[bool, typer.Option("--public", help="Let everyone see it. It is private otherwise.")] = False,
    overwrite: ReplaceFlag = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the files, and upload nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Publish the page as a Hugging Face Space, from a checkout. Your own tokenizers stay here.

    Example: `tokenizer-workbench publish-space my-name/tokenizer-workbench --public`
    """
    from tokenizer_lib.export.space import check_publish, publish_space, space_files

    if dry_run:
        names = list(space_files())
        if as_json:
            print_json({"files": names})
        else:
            say("\n".join(names))
        return
    overwrite = overwrite or agrees_to_replace(lambda: check_publish(repo, private=not public))
    with progress_bar() as progress:
        space = publish_space(repo, private=not public, overwrite=overwrite, progress=progress)
    if as_json:
        print_json(space)
    else:
        seen = "private" if space.private else "public"
        say(f"Published {counted(len(space.files), 'file')} to {space.url} ({seen}). The Hub now builds it.")
