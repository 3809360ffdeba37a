"""DWG files, decoded by ezdwg and rebuilt as the ezdxf document that their DXF would give.

ezdwg's own `to_dxf` is not used: it drops entities that it finds implausible, and block contents.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ezdxf import const
from ezdxf.document import Drawing
from ezdxf.entities.insert import Insert
from ezdxf.filemanagement import new
from ezdxf.layouts.base import BaseLayout

from ridgefind.engine.errors import DrawingError, ReadError
from ridgefind.engine.sheets.damage import parsing
from ridgefind.engine.sheets.dwg_entities import DRAWN, add_attribute, add_entity

try:
    import ezdwg
except ModuleNotFoundError as error:
    raise ReadError("reading DWG needs an extra: pip install 'ridgefind[dwg]'") from error

_PAPER, _MODEL = 1, 2  # where an entity lies, if it names no owner
# Entities that are parts of others, or that are not plotted from a DXF either.
_UNSEEN = re.compile(r"BLOCK|ENDBLK|SEQEND|VERTEX.*|VIEWPORT|XLINE|RAY|IMAGE|OLE.*|WIPEOUT")
_PATH_END = re.compile(rb"(?i)\.dwg|\.\0d\0w\0g\0")


class _Decoded:
    """All that is needed of a DWG file, as ezdwg gives it."""

    def __init__(self, path: str) -> None:
        source, raw = ezdwg.read(path), ezdwg.raw
        self.units = source.insunits or 0
        self.dash_scale = source.header_variables().get("ltscale") or 1.0
        self.linetypes, self.layers = source.linetypes(), list(source.layers)
        self.styles = [row for row in raw.decode_write_tables(path) if row["kind"] == "STYLE"]
        self.layouts = sorted(source.layouts().values(), key=lambda layout: layout["tab_order"])
        self.blocks = raw.decode_write_blocks(path)
        self.entities = sorted(source.entities().query(), key=lambda entity: entity.handle)
        self.places = {each.handle: source.entity_placement(each.handle) for each in self.entities}
        owners = {place[1] for place in self.places.values() if place}
        empty = [row["handle"] for row in self.blocks if row["handle"] not in owners]
        records = raw.read_object_records_by_handle(path, empty)
        self.empty_blocks = {row[0]: bytes(row[-1]) for row in records}
        self.inserted = {row[0]: row[2] for row in raw.decode_insert_write_properties(path)}
        headers = raw.list_object_headers_with_type(path)
        self.kinds = {handle: kind for handle, *_, kind, group in headers if group == "E"}


def read_dwg(path: Path) -> tuple[Drawing, list[str]]:
    """A DWG's document, and how many entities of each type could not be put in it."""
    try:
        with parsing():
            source = _Decoded(str(path))
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which no module exports
            raise
        raise DrawingError("damaged or truncated") from error
    finally:
        ezdwg.clear_decode_caches()  # they are kept by path, and would outlive a change of the file
    document = new(units=source.units)
    names = _add_tables(source, document)
    added = _add_entities(source, _add_spaces(source, document, names), names)
    kinds = (kind for handle, kind in source.kinds.items() if handle not in added)
    lost = Counter(kind for kind in kinds if not _UNSEEN.fullmatch(kind))
    return document, [f"{count} unreadable {kind}" for kind, count in lost.items()]


def _add_tables(source: _Decoded, document: Drawing) -> dict[int, str]:
    """Copy the line types, layers and text styles, and return their names by handle."""
    document.header["$LTSCALE"] = source.dash_scale
    names = {}
    for name, linetype in source.linetypes.items():
        name = names[linetype["handle"]] = _legal(name)
        if linetype["dashes"] and name not in document.linetypes:
            document.linetypes.add(name, [linetype["pattern_length"], *linetype["dashes"]])
    for layer in source.layers:
        name = names[layer.handle] = _legal(layer.name)
        copy = document.layers.get(name) if name in document.layers else document.layers.add(name)
        colour = abs(layer.color) if 0 < abs(layer.color) < const.BYLAYER else 7
        copy.dxf.color = colour if layer.on else -colour
        if layer.rgb:
            copy.rgb = layer.rgb
        copy.dxf.linetype, copy.dxf.lineweight = _legal(layer.linetype or ""), layer.lineweight
        copy.set_flag_state(copy.FROZEN, layer.frozen)
    for row in source.styles:
        if not row["shape"]:
            name = names[row["handle"]] = _legal(row["name"])
            style = (
                document.styles.get(name) if name in document.styles else document.styles.new(name)
            )
            style.dxf.font, style.dxf.width = row["font"], row["width"] or 1.0
    return names


def _add_spaces(
    source: _Decoded, document: Drawing, names: dict[int, str]
) -> dict[int, BaseLayout]:
    """Make the layouts and blocks, name the blocks, and return both by their records' handles.

    The model space and the active layout are also filed under `-_MODEL` and `-_PAPER`.
    """
    spaces: dict[int, BaseLayout] = {-_MODEL: document.modelspace(), -_PAPER: document.paperspace()}
    for n, layout in enumerate(source.layouts):
        space = spaces[-_MODEL] if layout["model"] else document.layouts.new(f"Sheet {n}")
        spaces[layout["block_record_handle"]] = space
        if layout["active"] and not layout["model"]:
            spaces[-_PAPER] = space
    for row in source.blocks:
        if (handle := row["handle"]) in spaces:
            continue
        if (
            row["name"].startswith("*") or (name := _legal(row["name"])) in document.blocks
        ):  # anonymous ones share a name
            name = f"*U{handle}"
        names[handle] = name
        spaces[handle] = block = document.blocks.new(name, row["base_point"])
        # An external reference is an empty block. ezdwg does not decode its path.
        stated = next(paths_in(source.empty_blocks.get(handle, b"")), None)
        if handle in source.empty_blocks and "xref" in row["losses"]:
            stated = stated or f"{row['name']}.dwg"
        if stated and block.block is not None:
            block.block.dxf.flags, block.block.dxf.xref_path = const.BLK_XREF, stated
    return spaces


def _add_entities(
    source: _Decoded, spaces: dict[int, BaseLayout], names: dict[int, str]
) -> set[int]:
    """Put each entity in its layout, block or insertion. Returns the handles of those placed."""
    added, insertions = set(), dict[int, Insert]()
    for entity in sorted(source.entities, key=lambda entity: entity.dxftype == "ATTRIB"):
        kind, fields = entity.dxftype, entity.dxf
        mode, owner = source.places[entity.handle] or (_MODEL, None)
        block = source.inserted.get(entity.handle) or fields.get("anonymous_block_handle")
        with contextlib.suppress(LookupError, ValueError, const.DXFError):  # it is counted as lost
            if kind == "ATTRIB":
                add_attribute(insertions[fields["owner_handle"]], fields, names)
            elif kind in DRAWN:
                space = spaces[-mode if mode in (_PAPER, _MODEL) else owner or 0]
                name = names[block] if block in names else _legal(fields.get("name") or "")
                if isinstance(
                    copy := add_entity(space, kind, fields | {"name": name}, names), Insert
                ):
                    insertions[entity.handle] = copy
            else:
                continue
            added.add(entity.handle)
    return added


def paths_in(record: bytes) -> Iterator[str]:
    """The strings of a DWG record that end in ".dwg".

    A string starts at any bit, with a byte that counts its characters and perhaps a closing zero.
    Its characters are single bytes up to AutoCAD 2006, and UTF-16 since.
    """
    for shift in range(8):
        shifted = (int.from_bytes(record) << shift).to_bytes(len(record) + 1)
        for ending in _PATH_END.finditer(shifted):
            size, end = len(ending[0]) // 4, ending.end()
            for length in range(min(255, (end - 1) // size), 4, -1):
                start = end - length * size
                text = shifted[start:end].decode("cp1252" if size == 1 else "utf-16-le", "replace")
                if shifted[start - 1] in (length, length + 1) and text.isprintable():
                    yield text
                    break


def _legal(name: str) -> str:
    """A name that ezdxf accepts. It refuses the bar in the names that references bring."""
    return re.sub(r'[<>/\\":;?*|=`]', "_", name) or "_"
