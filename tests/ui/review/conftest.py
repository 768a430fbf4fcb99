import pytest
from PySide6.QtWidgets import QAbstractButton

from pelvica.ui.review.panel import ReviewPanel
from tests.workspaces import workspace_of, write_images


@pytest.fixture
def workspace(tmp_path):
    """Cases 1 to 3, of patients p1 to p3, with no contours."""
    return workspace_of(write_images(tmp_path / "images", 3), tmp_path / "workspace")


@pytest.fixture
def reviewer(user):
    return Reviewer(user)


class Reviewer:
    """The user, with short ways to the parts of the Review feature."""

    def __init__(self, user):
        self.user = user
        self.panel = user.window.findChild(ReviewPanel)
        self.parts = self.panel.parts

    def __getattr__(self, name):
        return getattr(self.user, name)

    @property
    def listed(self):
        return [(row.patient, row.status) for row in self.parts.page.model.rows]

    @property
    def patient(self):
        return self.window.header.patient.text()

    @property
    def notice(self):
        return self.window.notice.text.text()

    def open_case(self, workspace, patient="p1"):
        self.open(workspace.folder)
        self.qtbot.keyClicks(self.parts.page.search, patient)
        (row,) = self.parts.page.model.rows
        self.parts.page.search.clear()
        self.parts.page.select({row.id})
        self.press_button("Review")

    def paint(self):
        """A dab at the crosshair. Gives the mask as it then is."""
        self.command("brush")
        self.click(self.session.cursor_mm)
        self.pane().grab()
        return self.session.selected.mask.copy()

    def answer(self, verb, prepare=lambda dialog: None):
        def act(dialog):
            prepare(dialog)
            (button,) = (b for b in dialog.findChildren(QAbstractButton) if b.text() == verb)
            button.click()

        self.in_next_dialog(act)
