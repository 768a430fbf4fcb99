"""Masks and meshes as VTK surfaces. Importing this loads VTK, so do it where it is used."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkImageData, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D, vtkWindowedSincPolyDataFilter

from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.volume import Volume


def poly_data(vertices_mm: Floats, triangles: Ints) -> vtkPolyData:
    points, cells = vtkPoints(), vtkCellArray()
    points.SetData(numpy_to_vtk(np.ascontiguousarray(vertices_mm, np.float32), deep=True))
    cells.SetData(3, numpy_to_vtkIdTypeArray(np.asarray(triangles, np.int64).ravel(), deep=True))
    surface = vtkPolyData()
    surface.SetPoints(points)
    surface.SetPolys(cells)
    return surface


def vertices_of(surface: vtkPolyData) -> Floats:
    return np.asarray(vtk_to_numpy(surface.GetPoints().GetData()))


def mask_surface(mask: Volume) -> vtkPolyData:
    """A closed, outward-facing surface in patient coordinates, smoothed without shrinking."""
    if not mask.values.any():
        return poly_data(np.empty((0, 3)), np.empty((0, 3), int))
    # Blurring over a slice's thickness turns steps into slopes; each voxel stays on its own side.
    spacing, inside = mask.grid.spacing_zyx, mask.values.astype(bool)
    sigma = np.maximum(0.6 * spacing.max() / spacing, 0.8)
    blurred = gaussian(inside, sigma)
    blurred += blurred - gaussian(blurred, sigma)  # gives back what blurring takes from a curve
    padded = np.pad(np.where(inside, blurred.clip(min=0.52), blurred.clip(max=0.48)), 1)
    image = vtkImageData(dimensions=padded.shape[::-1], origin=(-1, -1, -1))
    image.GetPointData().SetScalars(numpy_to_vtk(padded.ravel()))
    contour = vtkFlyingEdges3D(compute_normals=False, compute_scalars=False)
    contour.SetValue(0, 0.5)
    smoother = vtkWindowedSincPolyDataFilter(number_of_iterations=20, pass_band=0.05)
    smoother.NormalizeCoordinatesOn()
    contour.SetInputData(image)
    smoother.SetInputConnection(contour.GetOutputPort())
    smoother.Update()
    surface = smoother.GetOutput()
    triangles = vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    mirrored = np.linalg.det(mask.grid.axes) < 0
    return poly_data(
        mask.grid.to_patient(vertices_of(surface)), triangles[:, :: -1 if mirrored else 1]
    )
