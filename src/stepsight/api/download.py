from pathlib import Path

from stepsight.api.arguments import StrPath
from stepsight.errors import StepsightError
from stepsight.formats.datasets.download import RemoteFile, fetch, unpack
from stepsight.formats.writing import ANYTHING, NOTHING, Writer, working_in

RECIPEQA_ADDRESS = "https://vision.cs.hacettepe.edu.tr/files/recipeqa/"
RECIPEQA_FILES = (
    RemoteFile("train.json", 158656297, "331f5fd153a01fad0c834976f2ff79665ffdffbc7cbe44a7a1c36c25ae1476f2"),
    RemoteFile("val.json", 19501603, "cca6c2c7a3f5516251a8eb86e6c26548a56cebff871a8fba330b51bc788c4e04"),
    RemoteFile("test.json", 19052395, "03092eca22d7a4015a4bfe9b9c133224d7386ddf663349e259337f000c1b5c9b"),
    RemoteFile("images.zip", 2271690314),
)


def download(
    name: str, output: StrPath | None = None, *, mirror: str | None = None, photos: bool = True, verify: bool = True
) -> Path:
    """Fetches, verifies and unpacks a data set, and returns its folder. Called again, it resumes."""
    if name.strip().lower() != "recipeqa":
        raise StepsightError(f"unknown data set {name!r}: use recipeqa")
    folder = Path(output or "recipeqa")
    with working_in(folder, "another download is writing here"):
        for remote in RECIPEQA_FILES:
            is_archive, unpacked = remote.name.endswith(".zip"), folder / f".{remote.name}.unpacked"
            if is_archive and (not photos or unpacked.exists()):
                continue
            file = fetch(mirror or RECIPEQA_ADDRESS, remote if verify else RemoteFile(remote.name), folder)
            if is_archive:
                unpack(file, folder)
                with Writer(inputs=()) as writer:
                    writer.file(unpacked, NOTHING).write(b"")
                    writer.file(file, ANYTHING).remove()
    return folder
