"""Structures as smooth closed surfaces in LPS millimetres, for printing and for other viewers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader, vtkXMLPolyDataWriter

from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.surfaces import mask_surface, poly_data, vertices_of
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.refusal import require_same

_STL_HEADING = b"Pelvica surface in millimetres. SPACE=LPS".ljust(80)  # as 3D Slicer looks for it
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def write_surfaces(structures: Sequence[Structure], path: Path) -> tuple[str, ...]:
    vertices, triangles, labels = _joined(structures)
    is_stl = path.suffix.lower() == ".stl"
    with atomic_output(path) as draft:
        if is_stl:
            found = _write_stl(vertices[triangles], draft)
        else:
            found = _write_vtp(vertices, triangles, labels, structures, draft)
        require_same(np.array_equal(found, vertices[triangles]), path)
    if is_stl and len(np.unique(labels)) > 1:
        return ("An STL file has no names, so these structures are one surface. VTP keeps them.",)
    return ()


def _joined(structures: Sequence[Structure]) -> tuple[Floats, Ints, Ints]:
    """All vertices, all triangles, and the label of each triangle."""
    vertices: list[Floats] = [np.empty((0, 3), np.float32)]
    triangles: list[Ints] = [np.empty((0, 3), np.int64)]
    labels: list[Ints] = [np.empty(0, np.uint8)]
    for structure in structures:
        if box := bounding_box(structure.mask):
            surface = mask_surface(Volume(structure.grid, structure.mask).crop(box))
            corners = _triangles_of(surface)
            triangles.append(corners + sum(map(len, vertices)))
            vertices.append(vertices_of(surface).copy())
            labels.append(np.full(len(corners), structure.label, np.uint8))
    return np.concatenate(vertices), np.concatenate(triangles), np.concatenate(labels)


def _write_stl(corners: Floats, path: Path) -> Floats:
    """Returns the corners as read back."""
    facets = np.zeros(len(corners), _STL_FACET)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    facets["corners"] = corners
    path.write_bytes(_STL_HEADING + len(facets).to_bytes(4, "little") + facets.tobytes())
    return np.fromfile(path, _STL_FACET, offset=len(_STL_HEADING) + 4)["corners"]


def _write_vtp(
    vertices: Floats, triangles: Ints, labels: Ints, structures: Sequence[Structure], path: Path
) -> Floats:
    """Returns the corners as read back."""
    surface = poly_data(vertices, triangles)
    scalars = numpy_to_vtk(labels, deep=True)
    scalars.SetName("Label")
    surface.GetCellData().SetScalars(scalars)
    legend = [f"{each.label}: {each.name}" for each in structures]
    for name, texts in (("SPACE", ["LPS"]), ("Structures", legend)):
        field = vtkStringArray()
        field.SetName(name)
        for text in texts:
            field.InsertNextValue(text)
        surface.GetFieldData().AddArray(field)
    # Through a string, so that a full disk raises OSError instead of printing a VTK error.
    writer = vtkXMLPolyDataWriter(write_to_output_string=True)
    writer.SetDataModeToBinary()
    writer.SetInputData(surface)
    writer.Write()
    path.write_text(writer.GetOutputString(), encoding="utf-8")
    reader = vtkXMLPolyDataReader(read_from_input_string=True)
    reader.SetInputString(path.read_text(encoding="utf-8"))
    reader.Update()
    found = reader.GetOutput()
    if not found.GetNumberOfPolys():
        return np.empty((0, 3, 3))
    return vertices_of(found)[_triangles_of(found)]


def _triangles_of(surface: vtkPolyData) -> Ints:
    return np.reshape(vtk_to_numpy(surface.GetPolys().GetConnectivityArray()), (-1, 3))
