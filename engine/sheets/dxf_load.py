"""From a DXF or DWG file to a document that is fit to draw, with its external references in it."""

import os
import re
from pathlib import Path
from typing import BinaryIO

from ezdxf import const, recover, xref
from ezdxf.document import Drawing
from ezdxf.entities.attrib import AttDef
from ezdxf.entities.dimension import Dimension
from ezdxf.entities.insert import Insert
from ezdxf.entities.mtext import MText
from ezdxf.entities.text import Text
from ezdxf.layouts.blocklayout import BlockLayout
from ezdxf.lldxf.encoding import decode_dxf_unicode, decode_mif_to_unicode
from ezdxf.lldxf.tagger import binary_tags_loader

from ridgefind.engine.errors import DrawingError, ReadError
from ridgefind.engine.sheets.damage import parsing
from ridgefind.engine.sheets.limits import MAX_NESTING
from ridgefind.engine.sheets.references import References

_BINARY = b"AutoCAD Binary DXF"
_DWG = b"AC10"
_TAIL = 4096  # bytes in which the closing EOF must stand
_REFERENCE = const.BLK_XREF | const.BLK_XREF_OVERLAY


def load(file: BinaryIO, path: Path) -> tuple[Drawing, list[str]]:
    """A text or binary DXF or a DWG, whatever its name says, and the entities that were lost."""
    start, lost = file.read(len(_BINARY)), list[str]()
    if start.startswith(_DWG):
        from ridgefind.engine.sheets.dwg import read_dwg

        document, lost = read_dwg(path)
    else:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
        if b"EOF" not in file.read():
            raise DrawingError("not a DXF or a DWG, or damaged or truncated")
        file.seek(0)
        with parsing():
            if start == _BINARY:
                document = Drawing.load(binary_tags_loader(file.read()))
            else:
                document = recover.read(file)[0]
    _mend(document)
    return document, lost


def decoded(text: str) -> str:
    r"""Text without the `\U+XXXX` and `\M+NXXXX` escapes of older files."""
    text = decode_dxf_unicode(text)
    return decode_mif_to_unicode(text) if "\\M+" in text else text


def reference_of(block: BlockLayout) -> str | None:
    """The file that a block stands for, if it is an external reference with nothing drawn in."""
    header = block.block
    if header is None or not header.dxf.flags & _REFERENCE or len(block):
        return None
    return decoded(header.dxf.xref_path or block.name)


def embed_references(document: Drawing, hosts: tuple[Path, ...], found: References) -> list[str]:
    """Fill each reference's block with its file's model space, and return the entities lost.

    `hosts` leads from the indexed drawing to this one. A reference that cannot be followed stays
    empty, and is reported if it is drawn.
    """
    lost = []
    for block in list(document.blocks):
        if not (stated := reference_of(block)) or block.block is None:
            continue
        header = block.block.dxf
        path = found.find(stated, hosts[-1])
        is_overlay = len(hosts) > 1 and header.flags & const.BLK_XREF_OVERLAY
        if is_overlay or path in [host.resolve() for host in hosts]:
            header.flags &= ~_REFERENCE  # CAD programs show neither a nested overlay nor a cycle
        elif path and len(hosts) < MAX_NESTING:
            try:
                with path.open("rb") as file:
                    source, missing = load(file, path)
                missing += embed_references(source, (*hosts, path), found)
                with parsing():
                    _embed(source, document, block)
            except (DrawingError, ReadError, PermissionError):
                block.delete_all_entities()
            else:
                header.flags &= ~_REFERENCE
                lost += missing
    return lost


def _embed(source: Drawing, host: Drawing, block: BlockLayout) -> None:
    """Copy a model space into a block. The host's settings for its layers overrule its own."""
    for layer in source.layers:
        spellings = (f"{block.name}{bar}{layer.dxf.name}" for bar in "|_")  # a DXF's and a DWG's
        if name := next(filter(host.layers.has_entry, spellings), None):
            own = host.layers.get(name)
            layer.dxf.color = own.dxf.color  # a negative colour means off
            layer.set_flag_state(layer.FROZEN, own.is_frozen())
    loader = xref.Loader(source, host, xref.ConflictPolicy.XREF_PREFIX)
    loader.load_modelspace(block)
    loader.execute(xref_prefix=block.name)
    block.base_point = source.header.get("$INSBASE", (0, 0, 0))


def _in_letter_heights(text: str, height: float) -> str:
    r"""MTEXT with its paragraphs' indents as ezdxf takes them. Only those after `\px` are so."""

    def scaled(number: re.Match[str]) -> str:
        return f"{float(number[0]) / (height or 1):f}"

    return re.sub(r"\\p[ilrt][^;]*;", lambda code: re.sub(r"\d*\.?\d+", scaled, code[0]), text)


def _mend(document: Drawing) -> None:
    """Make ezdxf draw what CAD programs do, where the two differ."""
    for entity in list(document.entitydb.values()):
        if isinstance(entity, Insert):
            for scale in ("xscale", "yscale", "zscale"):  # LibreCAD writes a z scale of 0
                if entity.dxf.get(scale) == 0:
                    entity.dxf.discard(scale)
        elif isinstance(entity, Dimension) and not entity.dxf.hasattr("text_midpoint"):
            entity.dxf.text_midpoint = (0, 0, 0)  # ezdxf needs it only for its height
        elif isinstance(entity, MText):
            entity.text = _in_letter_heights(decoded(entity.text), entity.dxf.char_height)
            entity.dxf.discard("bg_fill")  # a mask would hide the symbol that the text belongs to
        elif isinstance(entity, Text):
            entity.dxf.text = decoded(entity.dxf.text)
    for block in document.blocks:
        for entity in list(block):
            # A constant attribute stands only in its block, and ezdxf draws no definitions.
            if isinstance(entity, AttDef) and entity.is_const and not entity.is_invisible:
                shared = entity.dxfattribs(drop={"handle", "owner"})
                kept = {key: value for key, value in shared.items() if key in Text.DXFATTRIBS}
                block.add_text(entity.dxf.text, dxfattribs=kept)
