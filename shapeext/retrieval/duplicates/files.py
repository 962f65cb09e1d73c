"""The distinct files behind the entries of one or two indexes, as they are now."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from shapeext.io.pages import split_page
from shapeext.retrieval.describing.describers import SignatureDescriber
from shapeext.retrieval.index.keys import FileKey, Key
from shapeext.retrieval.index.store import Store

Named = tuple[int, Key]  # which index, and the key in it

_FACTS = np.dtype(
    [
        ("side", "i1"),
        ("id", "i8"),
        ("size", "i8"),
        ("modified", "i8"),
        ("is_link", "?"),
        ("identity", "V12"),
        ("stamp", "V12"),
    ]
)


class Files:
    """Files by number, in the order of their index and their path. Those that are gone are left out.

    Attributes
    ----------
    paths : list of str
    sides, ids, sizes : (N,) int
        The index that lists each, its entry there, and its bytes.
    ages : (N,) int
        Ranks, lowest for the file that should stay if two are equally good.
    ranks : (N,) int
        Lowest for the largest file, which is the likeliest to hold the others.
    stamps : (N,) bytes
        They change whenever a file's contents may have.
    signatures : (N, 128) float16
    aliases
        For a file's number, the links and other entries that lead to the same file.
    twins
        For a file's number, the entries without a file that have its very signature.
    fileless
        The other entries without a file, in lists of equal signatures.
    """

    def __init__(self, stores: list[Store]) -> None:
        by_signature = defaultdict[bytes, list[Named]](list)
        paths: list[str] = []
        facts, signatures, digests = (
            [np.empty(0, _FACTS)],
            [np.empty((0, SignatureDescriber.space.length), "f2")],
            [],
        )
        for side, store in enumerate(stores):
            for ids, keys, vectors in store.keyed_batches(SignatureDescriber.space):
                found = {}
                for row, key in enumerate(keys):
                    if not isinstance(key, FileKey):
                        by_signature[_digest(vectors[row].tobytes())].append((side, key))
                    elif status := _status(path := store.home.path(key)):
                        found[row] = (side, ids[row], *status)
                        paths.append(path)
                facts.append(np.array(list(found.values()), _FACTS))
                signatures.append(vectors[list(found)].astype("f2"))
                digests.append(b"".join(_digest(vectors[row].tobytes()) for row in found))
        table = np.concatenate(facts)
        order = np.argsort(np.array(paths, object), kind="stable")
        order = order[np.argsort(table["side"][order], kind="stable")]

        # A file speaks for its links, since deleting it would break them.
        by_preference = order[np.argsort(table["is_link"][order], kind="stable")]
        _, firsts, kinds = np.unique(table["identity"][by_preference], return_index=True, return_inverse=True)
        speakers = np.empty(len(order), np.intp)
        speakers[by_preference] = by_preference[firsts][kinds]
        is_alias = speakers[order] != order
        kept, numbers = order[~is_alias], np.empty(len(order), np.intp)
        numbers[kept] = np.arange(len(kept))
        self.aliases = defaultdict[int, list[Named]](list)
        for row in order[is_alias]:
            self.aliases[int(numbers[speakers[row]])].append((int(table["side"][row]), paths[row]))

        self.paths = [paths[row] for row in kept]
        self.sides, self.ids, self.sizes, self.stamps = (
            table[name][kept] for name in ("side", "id", "size", "stamp")
        )
        self.ages = np.lexsort((table["modified"][kept], self.sides)).argsort()
        self.ranks = np.lexsort((self.ages, -self.sizes)).argsort()
        self.signatures = np.concatenate(signatures)
        signatures.clear()
        self.signatures = self.signatures[kept]
        own = np.frombuffer(b"".join(digests), "V12")[kept].tolist() if by_signature else []
        self.twins = {
            number: by_signature.pop(digest) for number, digest in enumerate(own) if digest in by_signature
        }
        self.fileless = list(by_signature.values())

    def __len__(self) -> int:
        return len(self.paths)


def _status(path: str) -> tuple[int, int, bool, bytes, bytes] | None:
    """Return a file's size and time, whether it is a link, what identifies it, and its stamp."""
    file, *page = split_page(path)
    try:
        status = file.stat()
    except OSError:
        return None
    # Some file systems have no inode numbers.
    identity: Hashable = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(file)
    # A program can put a file's time back, but not the time of its last change of status.
    stamp = path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return (
        status.st_size,
        status.st_mtime_ns,
        file.is_symlink(),
        _digest(ascii((identity, page)).encode()),
        _digest(ascii(stamp).encode()),
    )


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=12).digest()
