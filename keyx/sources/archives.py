"""The guard on a ZIP, which is what DOCX and xlsx files are."""

import zipfile
from typing import BinaryIO

from keyx.errors import InvalidDocument
from keyx.sources.streams import MAX_UNPACK_RATIO, UNPACKED_FREELY

ZIP = b"PK\x03\x04"
MAX_MEMBERS = 20_000


def check_archive(file: BinaryIO, max_bytes: int) -> list[str]:
    """The members' names, where all of them unpack to `max_bytes` at most. `file` can seek, and is left at its start.

    The sizes that the archive states can be trusted: zipfile hands out no more of a member than its stated size.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InvalidDocument(f"the ZIP data is damaged or cut short ({error})") from None
    unpacked, packed = sum(member.file_size for member in members), file.seek(0, 2)
    file.seek(0)
    if len(members) > MAX_MEMBERS:
        raise InvalidDocument(f"the file holds more than the limit of {MAX_MEMBERS:,} parts")
    if unpacked > max_bytes:
        raise InvalidDocument(f"the file unpacks to {unpacked:,} bytes; the limit is {max_bytes:,}")
    if unpacked > UNPACKED_FREELY + MAX_UNPACK_RATIO * packed:
        raise InvalidDocument(f"the file unpacks to more than the limit of {MAX_UNPACK_RATIO} times its size")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InvalidDocument("the file is packed by a method that Office files do not use")
    return [member.filename for member in members]
