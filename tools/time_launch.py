#!/usr/bin/env python3
"""Times willfit from its start with a file to the verdict on screen, beside an empty eframe window. Needs Xvfb.

Both run in turn on a virtual screen, each from an empty home folder. The time is that at which a row of pixels through
the verdict's headline first has the look that it then keeps.
"""

import argparse
import mmap
import os
import statistics
import struct
import subprocess
import tempfile
import time
from pathlib import Path

SCREEN = "1280x820x24"
HEADLINE_ROW = 100
HEADLINE_COLUMNS = range(384, 1240)
BYTES_PER_PIXEL = 4
POLL_SECONDS = 0.002
WATCH_SECONDS = 3.0


def headline(screen: mmap.mmap) -> bytes:
    """The screen is an XWD file: a header of 32-bit fields, a colour map, and then the rows."""
    fields: tuple[int, ...] = struct.unpack_from(">25I", screen)
    header_bytes, row_bytes, colours = fields[0], fields[12], fields[19]
    row = header_bytes + 12 * colours + HEADLINE_ROW * row_bytes
    return screen[row + HEADLINE_COLUMNS.start * BYTES_PER_PIXEL : row + HEADLINE_COLUMNS.stop * BYTES_PER_PIXEL]


def seconds_to_screen(command: list[str], display: str, screen: mmap.mmap, cache: Path) -> float:
    """`cache` is kept between runs, as the graphics driver's shaders are on a desktop."""
    blank, first_seen = headline(screen), dict[bytes, float]()
    with tempfile.TemporaryDirectory() as home:
        folders = {"HOME": home, "XDG_RUNTIME_DIR": home, "XDG_CACHE_HOME": str(cache)}
        variables = {**folders, "DISPLAY": display, "PATH": os.environ["PATH"]}
        start = time.perf_counter()
        with subprocess.Popen(command, env=variables) as program:
            while (now := time.perf_counter() - start) < WATCH_SECONDS:
                first_seen.setdefault(headline(screen), now)
                time.sleep(POLL_SECONDS)
            last = headline(screen)
            program.terminate()
    if last == blank or last not in first_seen:
        raise SystemExit(f"{command[0]} showed nothing steady within {WATCH_SECONDS} s")
    time.sleep(0.3)
    return first_seen[last]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("willfit")
    parser.add_argument("empty_window", help="built by `cargo build --release --example empty_window`")
    parser.add_argument("model")
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    commands = {"empty window": [arguments.empty_window], "willfit": [arguments.willfit, arguments.model]}
    times: dict[str, list[float]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder:
        server = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", SCREEN, "-fbdir", folder]
        with subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as xvfb:
            try:
                assert xvfb.stdout is not None
                display = f":{xvfb.stdout.readline().strip()}"
                with Path(folder, "Xvfb_screen0").open("rb") as file:
                    screen = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                for _ in range(arguments.runs + 1):
                    for name, command in commands.items():
                        times[name].append(seconds_to_screen(command, display, screen, Path(folder)))
            finally:
                xvfb.terminate()
    for name, (_warm_up, *runs) in times.items():
        print(f"{name}: median {1000 * statistics.median(runs):.0f} ms, slowest {1000 * max(runs):.0f} ms")


if __name__ == "__main__":
    main()
