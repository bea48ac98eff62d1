"""De-identifying an original that release 1 stored whole, having taken DICOM for TIFF."""

from pathlib import Path

from django.db import IntegrityError, transaction

from cases.editing.services import lock_media
from cases.models import Media
from common.errors import Refusal
from common.files import checksum, scratch_folder
from common.text import quoted

DEIDENTIFIED = "original-deidentified.dcm"


def deidentify_original(media: Media) -> None:
    """Replace such an original, and leave any other. Its playable copy must then be made again."""
    # Imported late: the video libraries are slow to load.
    from cases.media.originals import is_foreign_dicom, keep_original

    if not media.original_path.is_file():
        return
    if is_foreign_dicom(media.original_path):
        with scratch_folder(media.folder) as scratch:
            copy = scratch / DEIDENTIFIED
            keep_original(media.original_path, copy)
            _store(media, copy, checksum(copy))
    if media.original == DEIDENTIFIED:  # also after a run that was killed just here
        for former in set(media.folder.glob("original*")) - {media.original_path}:
            former.unlink(missing_ok=True)


def _store(media: Media, copy: Path, digest: str) -> None:
    try:
        with transaction.atomic():
            lock_media(media)
            media.original, media.checksum = DEIDENTIFIED, digest
            media.save(update_fields=["original", "checksum"])
            copy.replace(media.original_path)
    except IntegrityError:
        raise Refusal(
            f"The original of {quoted(media.case.name)} names its patient, and the same picture "
            "is stored a second time. Remove one of the two."
        ) from None
