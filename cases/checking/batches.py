"""The files that are checked together."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlencode

from django.db.models import F, QuerySet
from django.db.models.functions import Abs
from django.urls import reverse

from cases.models import Collection, Media, Upload

SAME_SHAPE = 0.01  # the most by which two aspect ratios differ


@dataclass(frozen=True)
class Batch:
    """A collection's drafts or its published files, from one upload or from all."""

    collection: Collection
    published: bool = False
    upload: Upload | None = None

    @property
    def files(self) -> QuerySet[Media]:
        files = self.collection.media.filter(draft=not self.published, case__retired=False)
        return files.filter(case__in=self.upload.entries.values("case")) if self.upload else files

    @property
    def query(self) -> str:
        """The query string that names the batch."""
        show = {"show": "published" if self.published else "drafts"}
        return urlencode(show | ({"upload": self.upload.pk} if self.upload else {}))

    def get_absolute_url(self) -> str:
        return f"{reverse('cases:check', args=[self.collection.pk])}?{self.query}"

    def shaped_like(self, media: Media) -> QuerySet[Media]:
        """Filter to the files of the same aspect ratio, on which one drawing fits undistorted."""
        across = F("height") * media.width
        return self.files.alias(off=Abs(F("width") * media.height - across)).filter(
            off__lte=across * SAME_SHAPE
        )


def shape_groups(files: Iterable[Media]) -> list[list[Media]]:
    """Group files by aspect ratio, the largest group first."""
    groups: list[list[Media]] = []
    for media in files:
        for group in groups:
            across = media.height * group[0].width
            if abs(media.width * group[0].height - across) <= across * SAME_SHAPE:
                group.append(media)
                break
        else:
            groups.append([media])
    return sorted(groups, key=len, reverse=True)
