import gc

import pytest
from PySide6.QtCore import QEvent, QSettings

from pelvica.ui.launch import prepare
from pelvica.ui.window import MainWindow
from tests.ui.user import User


@pytest.fixture(scope="session")
def application(qapp):
    prepare(qapp)
    return qapp


@pytest.fixture
def user(application, qtbot, tmp_path_factory, monkeypatch):
    """A person in front of an empty window. The 3D pane is off: it starts a process."""
    settings = str(tmp_path_factory.mktemp("settings"))
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings)
    QSettings().setValue("show/surfaces", False)
    window = MainWindow()
    window.resize(1366, 740)
    person = User(window, qtbot, monkeypatch)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield person
    unexpected = list(person.failures)
    window.opener.may_close = lambda: True
    window.close()
    qtbot.waitUntil(lambda: window.session.jobs.idle)  # no thread outlives its window
    window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    assert not unexpected, "the window showed a failure that the test did not take"
