"""Every stated limit on what users bring. Each lies well above real use."""

from common.errors import Refusal

MIB = 2**20
GIB = 2**30

MAX_UPLOAD_BYTES = 4 * GIB
MAX_TABLE_BYTES = 100 * MIB
MAX_TABLE_ROWS = 1_048_576
MAX_TABLE_COLUMNS = 16_384
MAX_TABLE_CELLS = 10_000_000
MAX_WORKBOOK_UNPACKED_BYTES = 200 * MIB
MAX_WORKBOOK_CELLS = 2_000_000
MAX_RATINGS = 1_000_000

MAX_ROUND_READERS = 100
MAX_ROUND_CASES = 5_000
MAX_ROUND_ANSWERS = 50_000  # that one round asks for
MAX_ROUND_NAME = 200  # characters, in its own or a reader's
MAX_ROUND_INSTRUCTIONS = 5_000

MAX_CLASSES = 9  # One digit key each.

MAX_ASSIGNED_CASES = 10_000
MAX_ASSIGNMENT_YEARS = 10  # until it is due
MAX_CONSENT_TEXT = 20_000  # characters
MAX_STRATA = 12

MIN_SIDE = 16
MAX_SIDE = 16_000
MAX_STILL_PIXELS = 50_000_000
MAX_VIDEO_PIXELS = 4096 * 2304
MAX_FRAMES = 54_000  # Half an hour at 30 frames a second.

MAX_DICOM_HEADER_BYTES = 128 * MIB
MAX_DICOM_INFLATED_BYTES = GIB

MAX_FILES_IN_CASE = 200
MAX_MASK_BOXES = 50
MAX_MARKS = 30  # On one file.
MAX_MARK_POINTS = 200
MAX_MARK_LABEL = 80

MAX_LESSONS = 200  # in a collection
MAX_LESSON_PAGES = 200
MAX_LESSON_TEXT = 20_000  # characters on a page
MAX_CASES_ON_PAGE = 4

MAX_SEARCH_BYTES = GIB
MAX_SEARCH_SECONDS = 120  # Of a longer clip, the atlas searches with the beginning.

MAX_DROP_FILES = 5_000
MAX_JOINED_CELLS = 500_000  # Of a spreadsheet in a drop, which is read after every change.

MAX_ZIP_FILES = 20_000
MAX_ZIP_DIRECTORY_BYTES = 16 * MIB
MAX_UNPACKED_BYTES = 16 * GIB
SMALLEST_PIXEL, LARGEST_PIXEL = 0.001, 1000  # µm

MAX_PACKAGE_INDEX_BYTES = 100 * MIB
MAX_PACKAGE_CASES = 100_000
MAX_PACKAGE_CORNERS = 1000  # of a field of view
MAX_PACKAGE_TEXT = 1_000_000  # characters in one field


def check_picture_size(width: int, height: int, max_pixels: int) -> None:
    size = f"The picture is {width:,} × {height:,} pixels"
    if min(width, height) < MIN_SIDE:
        raise Refusal(f"{size}; each side must be at least {MIN_SIDE}.")
    if width * height > max_pixels or max(width, height) > MAX_SIDE:
        raise Refusal(
            f"{size}; the limit is {max_pixels / 1e6:.3g} megapixels and {MAX_SIDE:,} on a side. "
            "Crop or reduce it."
        )


def check_files_in_case(count: int) -> None:
    if count > MAX_FILES_IN_CASE:
        raise Refusal(
            f"Its case would have {count:,} files; the limit is {MAX_FILES_IN_CASE}. "
            "Split the case or, if these are frames, export them as one clip."
        )


def check_frame_count(count: int) -> None:
    if count > MAX_FRAMES:
        raise Refusal(
            f"The clip is over the limit of {MAX_FRAMES:,} frames. Cut out the part that matters."
        )
