"""Completing a recording whose process died before it could write the index."""

import fcntl
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from mcap import records
from mcap.exceptions import EndOfFile, McapError
from mcap.stream_reader import CRCValidationError, StreamReader
from mcap.writer import MCAP0_MAGIC, Writer
from zstandard import FRAME_HEADER, ZstdError

from pivotcore.specs.errors import InputError
from pivotcore.specs.stored import replacing


def repair_recording(path: Path) -> int | None:
    """Return how many messages were kept, or None if the file was whole."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
                raise InputError(f"{path}: not an MCAP file")
            file.seek(-len(MCAP0_MAGIC), 2)
            if file.tell() and file.read() == MCAP0_MAGIC:
                return None
            file.seek(0)
            with replacing(path) as scratch, scratch.open("wb") as repaired:
                return _copy(file, Writer(repaired))
    except BlockingIOError:
        raise InputError(f"{path}: a trial is still writing it") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError:
        raise
    except (McapError, KeyError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: damaged before its end, and left as it is: {error}") from None


def _whole_records(file: IO[bytes]) -> Iterator[records.McapRecord]:
    read_to = 0
    with suppress(EndOfFile, struct.error, ZstdError, CRCValidationError):  # a power cut can leave a tail of zeros
        for record in StreamReader(file, validate_crcs=True).records:
            read_to = file.tell()
            yield record
    file.seek(read_to)
    if file.read().count(FRAME_HEADER) > 1:  # only the chunk that was being written may be dropped
        raise McapError(f"more was recorded after the damage at byte {read_to:,}")


def _copy(file: IO[bytes], writer: Writer) -> int:
    writer.start(library="pivotlab")
    schemas, channels, count = {0: 0}, {}, 0
    for record in _whole_records(file):
        match record:
            case records.Schema() if record.id not in schemas:
                schemas[record.id] = writer.register_schema(record.name, record.encoding, record.data)
            case records.Channel() if record.id not in channels:
                schema = schemas[record.schema_id]
                channels[record.id] = writer.register_channel(record.topic, record.message_encoding, schema)
            case records.Message():
                writer.add_message(channels[record.channel_id], record.log_time, record.data, record.publish_time)
                count += 1
            case records.Metadata():
                writer.add_metadata(record.name, record.metadata)
    writer.finish()
    return count
