"""`uav-eval publish`."""

from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    @app.command()
    def publish(
        repo_id: Annotated[str, typer.Argument(metavar="REPO_ID", help="The dataset repository, as OWNER/NAME.")],
        private: Annotated[bool, typer.Option("--private", help="Upload only to a private repository.")] = False,
        dry_run: Annotated[bool, typer.Option("--dry-run", help="List the files, and send nothing.")] = False,
    ) -> None:
        """Upload the benchmark and its card to the Hugging Face Hub, or to HF_ENDPOINT."""
        from uav_eval.workflows import publish as hub

        if not dry_run:
            typer.echo(f"published {hub.publish(repo_id, private=private)}")
            return
        files = hub.files_to_publish(repo_id)
        for name, path in files.items():
            typer.echo(f"{path.stat().st_size:>12,}  {name}")
        typer.echo(f"would upload these {len(files)} files to the dataset {repo_id}; nothing was sent")
