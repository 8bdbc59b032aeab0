"""Uploading the benchmark and its card to the Hugging Face Hub."""

from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from uav_nl2stl import dataset
from uav_schemas import InputError

__all__ = ["files_to_publish", "publish"]

_VERSIONS = ("1.0.0", "2.0.0")


def files_to_publish(repo_id: str) -> dict[str, Path]:
    """What `publish` would upload, by path in the repository. It makes every check that needs no network."""
    try:
        validate_repo_id(repo_id)
    except HFValidationError:
        raise InputError(f"{repo_id!r} is not a repository id; write it as OWNER/NAME") from None
    data = dataset.data_folder()
    files = [data.parent / "README.md", data.parent / "mission.png", data / "LICENSE"]
    for version in _VERSIONS:
        folder, info = dataset.data_folder(version=version), dataset.dataset_info(version=version)
        if dataset.content_hash(list(info.splits), folder) != info.hash:
            raise InputError(f"the files in {folder} are not those of version {version}; run `uav-eval audit`")
        names = (dataset.TASKS_FILE, dataset.MAPS_FILE, dataset.MANIFEST_FILE)
        files += [folder / split / name for split in info.splits for name in names]
        files += [folder / dataset.INFO_FILE, folder / "croissant.json", folder / "README.md"]
    if lost := [path for path in files if not path.is_file()]:
        raise InputError(f"{lost[0]} is missing; install the package again")
    return {path.relative_to(data.parent).as_posix(): path for path in files}


def publish(repo_id: str, *, private: bool = False) -> str:
    """Upload in one commit, making the repository if need be, and return the commit's address."""
    files, info = files_to_publish(repo_id), dataset.dataset_info(version=_VERSIONS[-1])
    if not get_token():
        raise InputError("no Hugging Face token; set HF_TOKEN, or run `hf auth login`")
    api = HfApi()
    try:
        repo_id = api.create_repo(repo_id, repo_type="dataset", private=private, exist_ok=True).repo_id
        if private and not api.dataset_info(repo_id).private:
            raise InputError("it exists and is public, which --private does not change")
        commit = api.create_commit(
            repo_id,
            [CommitOperationAdd(name, path) for name, path in files.items()],
            repo_type="dataset",
            commit_message=f"Publish UAV-NL2STL {info.version} ({info.hash:.12})",
        )
    except Exception as error:  # the class of a network error depends on which HTTP client this hub version uses
        raise InputError(f"cannot publish {repo_id} at {api.endpoint}: {error}") from None
    return commit.commit_url
