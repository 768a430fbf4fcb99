"""Drawing a scene off-screen with VTK. Only the rendering process imports this."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkLookupTable, vtkObject, vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
from vtkmodules.vtkFiltersSources import vtkPlaneSource
from vtkmodules.vtkRenderingCore import (
    vtkActor,
    vtkCellPicker,
    vtkLightKit,
    vtkPolyDataMapper,
    vtkRenderer,
    vtkRenderWindow,
    vtkTexture,
)

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.surfaces import mask_surface, poly_data, vertices_of
from pelvica.core.imaging.volume import Volume
from pelvica.ui.surfaces.scene import Actor, Frame, Mesh, Picture, PointValues, Scene, Shape

_MOST_VOXELS = 100**3  # beyond this a surface has more triangles than the pane has pixels
_CAMERA_DISTANCE_MM = 2000
# A clear surface that shares a wall with one inside it would flicker through it. Lifting it towards
# the viewer cures that, and does not show in a parallel projection.
_LIFT_MM = 2.0
_BACKGROUND = (0.04, 0.05, 0.06)


class Renderer:
    def __init__(self) -> None:
        import_module("vtkmodules.vtkRenderingOpenGL2")
        vtkObject.GlobalWarningDisplayOff()
        self._renderer = vtkRenderer(background=_BACKGROUND)
        vtkLightKit().AddLightsToRenderer(self._renderer)
        self._window = vtkRenderWindow(off_screen_rendering=True, multi_samples=0)
        self._window.AddRenderer(self._renderer)
        self._shapes: dict[str, Any] = {}
        self._actors: dict[tuple[str, str | None], vtkActor] = {}

    def draw(self, scene: Scene) -> Frame:
        self._shapes = {
            key: self._shapes[key] if shape is None else _prepared(shape)
            for key, shape in scene.shapes.items()
        }
        kept, self._actors = self._actors, {}
        for actor in scene.actors:
            key = actor.shape, actor.coloured_by
            self._actors[key] = kept.pop(key) if key in kept else self._add(actor, scene)
            looks = self._actors[key].GetProperty()
            looks.SetColor(*(channel / 255 for channel in bytes.fromhex(actor.colour[1:])))
            looks.SetOpacity(actor.opacity)
            self._actors[key].SetPosition(_LIFT_MM * (actor.opacity < 1) * scene.camera.axes[2])
        for stale in kept.values():
            self._renderer.RemoveActor(stale)
        self._aim(scene)
        self._window.Render()
        width, height = scene.size
        pixels = vtkUnsignedCharArray()
        self._window.GetPixelData(0, 0, width - 1, height - 1, 1, pixels, 0)
        rgb = vtk_to_numpy(pixels).reshape(height, width, 3)[::-1].copy()
        return Frame(rgb, self._pick(scene))

    def _aim(self, scene: Scene) -> None:
        (width, height), (_, up, towards) = scene.size, scene.camera.axes
        self._window.SetSize(width, height)
        camera = self._renderer.GetActiveCamera()
        camera.ParallelProjectionOn()
        camera.SetParallelScale(scene.camera.radius_mm * max(1, height / width))
        camera.SetFocalPoint(*scene.camera.focus_mm)
        camera.SetPosition(*(scene.camera.focus_mm + _CAMERA_DISTANCE_MM * towards))
        camera.SetViewUp(*up)
        self._renderer.ResetCameraClippingRange()

    def _pick(self, scene: Scene) -> Floats | None:
        """The nearest surface under the click, looking through those that are mostly clear."""
        if scene.pick is None:
            return None
        picker = vtkCellPicker(tolerance=1e-6)
        for least_opacity in (0.5, 0):
            for actor in self._actors.values():
                actor.SetPickable(actor.GetProperty().GetOpacity() > least_opacity)
            if picker.Pick(scene.pick[0], scene.size[1] - 1 - scene.pick[1], 0, self._renderer):
                lift_mm = picker.GetActor().GetPosition()
                return np.asarray(np.subtract(picker.GetPickPosition(), lift_mm))
        return None

    def _add(self, actor: Actor, scene: Scene) -> vtkActor:
        shape, mapper = self._shapes[actor.shape], vtkPolyDataMapper(scalar_visibility=False)
        drawn = vtkActor(mapper=mapper)
        if isinstance(shape, Picture):
            _lay_picture(drawn, shape)
        else:
            surface = vtkPolyData()
            surface.ShallowCopy(shape)
            mapper.SetInputData(surface)
            drawn.GetProperty().SetSpecular(0.15)
            drawn.GetProperty().SetSpecularPower(20)
            if actor.coloured_by:
                _colour(mapper, _values_on(shape, self._shapes[actor.coloured_by]), scene)
        self._renderer.AddActor(drawn)
        return drawn


def _prepared(shape: Shape) -> Any:
    if isinstance(shape, Mesh):
        surface = poly_data(shape.vertices_mm, shape.triangles)
    elif isinstance(shape, Volume):
        surface = mask_surface(_coarse_enough(shape))
    else:
        return shape
    normals = vtkPolyDataNormals(splitting=False, consistency=False)
    normals.SetInputData(surface)
    normals.Update()
    return normals.GetOutput()


def _coarse_enough(mask: Volume) -> Volume:
    if mask.values.size <= _MOST_VOXELS:
        return mask
    step_mm = np.cbrt(np.prod(mask.grid.extent_mm) / _MOST_VOXELS)
    return resample_nearest(mask, mask.grid.with_spacing(np.maximum(mask.grid.spacing_mm, step_mm)))


def _values_on(surface: vtkPolyData, source: PointValues | vtkPolyData) -> Floats:
    from scipy.spatial import KDTree

    if isinstance(source, PointValues):
        return np.asarray(source.values[KDTree(source.points_mm).query(vertices_of(surface))[1]])
    return np.asarray(KDTree(vertices_of(source)).query(vertices_of(surface))[0])


def _colour(mapper: vtkPolyDataMapper, values: Floats, scene: Scene) -> None:
    table = vtkLookupTable()
    opaque = np.pad(scene.colour_table, ((0, 0), (0, 1)), constant_values=255)
    table.SetTable(numpy_to_vtk(opaque, deep=True))
    mapper.GetInput().GetPointData().SetScalars(numpy_to_vtk(values, deep=True))
    mapper.SetLookupTable(table)
    mapper.SetScalarRange(*scene.colour_range)
    mapper.ScalarVisibilityOn()


def _lay_picture(actor: vtkActor, picture: Picture) -> None:
    origin, across, down = picture.corners_mm.tolist()
    plane = vtkPlaneSource()
    plane.SetOrigin(origin)
    plane.SetPoint1(across)
    plane.SetPoint2(down)
    plane.Update()
    image = vtkImageData(dimensions=(*picture.grey.shape[::-1], 1))
    image.GetPointData().SetScalars(numpy_to_vtk(picture.grey.ravel(), deep=True))
    texture = vtkTexture(interpolate=True)
    texture.SetInputData(image)
    actor.GetMapper().SetInputData(plane.GetOutput())
    actor.SetTexture(texture)
    actor.GetProperty().LightingOff()
