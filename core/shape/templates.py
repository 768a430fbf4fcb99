"""The first surface of each structure (section 2.1)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape.examples import Label
from pelvica.core.shape.mesh import Topology
from pelvica.core.shape.pose import Pose
from pelvica.core.shape.scan import blurred, centred_grid, positions

_EDGE_MM = 3.5
_VERTEX_RANGE = (300, 2500)
_ATLAS_CASES = 16


def template(labels: Sequence[Label], *, from_atlas: bool) -> tuple[Topology, Floats]:
    """Marching cubes, Taubin smoothing and decimation, of the average label or a typical one."""
    spreads = np.log([label.pose.spread_mm for label in labels])
    by_typicality = np.argsort(np.abs(spreads - np.median(spreads, axis=0)).sum(axis=1))
    chosen = [labels[index] for index in by_typicality[: _ATLAS_CASES if from_atlas else 1]]
    area_mm2 = chosen[0].area_mm2
    count = int(np.clip(area_mm2 / _EDGE_MM**2, *_VERTEX_RANGE))
    atlas = _average(chosen, step_mm=np.sqrt(area_mm2 / count) / 2.5)
    voxels_inside = max(1, round(chosen[0].volume_mm3 / atlas.grid.voxel_mm3))
    level = np.sort(atlas.values, axis=None)[-voxels_inside:][0]
    vertices, faces = _marching_cubes(atlas, float(np.clip(level, 0.05, 0.5)))
    vertices, faces = _decimated(Topology(faces, len(vertices)).taubin(vertices, 10), faces, count)
    topology = Topology(faces, len(vertices))
    if topology.volume_mm3(vertices) < 0:
        topology = Topology(np.ascontiguousarray(faces[:, ::-1]), len(vertices))
    return topology, topology.taubin(vertices, 3)


def _average(labels: Sequence[Label], step_mm: float) -> Volume:
    """The labels brought to the first one's size, about the origin, with an empty rim."""
    first = labels[0]
    reach_mm = 1.3 * np.abs(first.border_mm - first.pose.centre_mm).max(axis=0)
    grid = centred_grid(np.ceil(2 * reach_mm / step_mm) + 4, np.full(3, step_mm))
    common, points = Pose(np.zeros(3), first.pose.spread_mm), positions(grid)
    mean = np.mean([label.share_at(common.carry(points, label.pose)) for label in labels], axis=0)
    smooth = blurred(Volume(grid, mean.reshape(grid.shape_zyx)), step_mm / 2)
    return Volume(grid, np.pad(smooth.values[1:-1, 1:-1, 1:-1], 1))


def _marching_cubes(volume: Volume, level: float) -> tuple[Floats, Ints]:
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

    grid = volume.grid
    image = vtkImageData(dimensions=grid.size_xyz, spacing=grid.spacing_mm, origin=grid.origin_mm)
    image.GetPointData().SetScalars(numpy_to_vtk(volume.values.ravel(), deep=True))
    cubes = vtkFlyingEdges3D(input_data=image, compute_normals=False, compute_scalars=False)
    cubes.SetValue(0, level)
    return _output_of(cubes)


def _decimated(vertices: Floats, faces: Ints, count: int) -> tuple[Floats, Ints]:
    """By quadric error (Garland and Heckbert 1997), to about `count` vertices."""
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonCore import vtkPoints
    from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
    from vtkmodules.vtkFiltersCore import vtkQuadricDecimation

    points, cells, mesh = vtkPoints(), vtkCellArray(), vtkPolyData()
    points.SetData(numpy_to_vtk(vertices, deep=True))
    cells.SetData(3, numpy_to_vtk(faces.ravel().astype(np.int64), deep=True))
    mesh.SetPoints(points)
    mesh.SetPolys(cells)
    # Regularised, or flat parts would keep a few long triangles and no profiles between them.
    decimation = vtkQuadricDecimation(input_data=mesh, regularize=True, regularization=0.2)
    decimation.SetTargetReduction(max(0.0, 1 - count / len(vertices)))
    return _output_of(decimation)


def _output_of(algorithm: Any) -> tuple[Floats, Ints]:
    from vtkmodules.util.numpy_support import vtk_to_numpy

    algorithm.Update()
    mesh = algorithm.GetOutput()
    faces = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return vtk_to_numpy(mesh.GetPoints().GetData()).astype(float), faces.astype(np.int32)
