"""Rendering in a process of its own: without an OpenGL driver, VTK crashes its host."""

from __future__ import annotations

import multiprocessing
import os
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from pelvica.ui.surfaces.scene import Frame, Scene


class RenderProcess:
    """Call `draw` from one thread at a time."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self._sent: set[str] = set()

    def draw(self, scene: Scene) -> Frame | None:
        """None if the process has died."""
        shapes = {key: None if key in self._sent else each for key, each in scene.shapes.items()}
        self._sent = set(shapes)
        try:
            self._connection.send(replace(scene, shapes=shapes))
            frame: Frame = self._connection.recv()
        except (EOFError, OSError):
            return None
        return frame

    def stop(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(connection: Connection) -> None:
    from pelvica.ui.surfaces.renderer import Renderer

    if hasattr(os, "nice"):
        os.nice(10)  # the brush comes first
    renderer = Renderer()
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while True:
            connection.send(renderer.draw(connection.recv()))
