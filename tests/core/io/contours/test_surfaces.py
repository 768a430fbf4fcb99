import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOGeometry import vtkSTLReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.contours import write_contours
from tests.data import oblique_grid, restored


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("ending", "reader"), [("stl", vtkSTLReader), ("vtp", vtkXMLPolyDataReader)]
)
def test_a_ball_keeps_its_place_and_volume_and_faces_outwards(tmp_path, ending, reader, mirrored):
    grid = oblique_grid()
    centre_mm = grid.to_patient((20, 22, 9))
    points_mm = grid.to_patient(np.moveaxis(np.indices(grid.shape_zyx)[::-1], 0, -1))
    ball = np.linalg.norm(points_mm - centre_mm, axis=-1) < 14
    grid, ball = restored(grid, ball, flipped_xyz=(mirrored, False, False))
    structure, path = Structure("prostate", 5, grid, ball), tmp_path / f"a.{ending}"
    assert write_contours([structure], SeriesInfo("1", "", grid), path) == ()
    surface = reader(file_name=str(path)).update().output
    triangles = vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    corners = vtk_to_numpy(surface.GetPoints().GetData())[triangles] - centre_mm
    assert np.linalg.det(corners).sum() / 6000 == pytest.approx(structure.volume_ml, rel=0.03)
    assert np.abs(np.linalg.norm(corners, axis=-1) - 14).max() < 1


@pytest.mark.parametrize("ending", ["stl", "vtp"])
def test_an_empty_structure_gives_an_empty_surface(tmp_path, capfd, ending):
    grid = oblique_grid()
    empty = Structure("tumour", 1, grid, np.zeros(grid.shape_zyx, bool))
    write_contours([empty], SeriesInfo("1", "", grid), tmp_path / f"a.{ending}")
    assert 0 < (tmp_path / f"a.{ending}").stat().st_size < 3000
    assert capfd.readouterr().err == ""
